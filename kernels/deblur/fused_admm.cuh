// ADMM on a domain of 1024 x 1024, which nearly all tiles of a large image have, in two kernels an
// iteration where cuFFT and the steps between take a dozen.
//
// The two real arrays that an iteration transforms are the two parts of one complex array. One
// kernel transforms rows back, updates the splits, and transforms them again. The other transforms
// columns, solves for u, and transforms them back. Between them lie the rows' half spectra, in
// pairs.
#pragma once

#include "kernels/deblur/admm_steps.h"
#include "kernels/fft/fft1024.cuh"
#include "kernels/launch.cuh"

namespace halotile::deblur::fused {

using fft1024::kExchangeFloats;
using fft1024::kLength;
using fft1024::kShare;
using fft1024::Points;

inline constexpr int kStride = Workspace::kPairedStride;
inline constexpr unsigned kAllLanes = 0xFFFFFFFF;
inline constexpr int kRows = 8;   // That a block of the rows' kernels answers for.
inline constexpr int kPairs = 4;  // Of columns, in a block of the other: two sectors of memory.

// A warp's row. The first of each pair becomes the real part.
__device__ __forceinline__ void load_row(const float4* pairs, Points& points,
                                         const Complex* twiddles, float* exchange) {
  const auto lane = static_cast<int>(threadIdx.x);
#pragma unroll
  for (int j = 0; j < kShare; ++j) {
    const bool mirrored = j >= kShare / 2;
    const float4 pair = __ldg(pairs + (mirrored ? kLength - lane - kShare * j : lane + kShare * j));
    points[j] = mirrored ? Complex{pair.x + pair.w, pair.z - pair.y}
                         : Complex{pair.x - pair.w, pair.z + pair.y};
  }
  fft1024::transform_back<1>(points, lane, twiddles, exchange);
}

__device__ __forceinline__ void store_row(Points& points, float4* pairs, const Complex* twiddles,
                                          float* exchange) {
  const auto lane = static_cast<int>(threadIdx.x);
  fft1024::transform<1>(points, lane, twiddles, exchange);
#pragma unroll
  for (int j = 0; j < kShare / 2; ++j) {
    const Complex own = points[j];
    const Complex offered = lane == 0 ? points[(kShare - j) % kShare] : points[kShare - 1 - j];
    const Complex mirror{__shfl_sync(kAllLanes, offered.real, kShare - lane),
                         __shfl_sync(kAllLanes, offered.imaginary, kShare - lane)};
    pairs[lane + kShare * j] = {
        0.5F * (own.real + mirror.real), 0.5F * (own.imaginary - mirror.imaginary),
        0.5F * (own.imaginary + mirror.imaginary), 0.5F * (mirror.real - own.real)};
  }
  const Complex middle = points[kShare / 2];
  if (lane < kPairs)
    pairs[kLength / 2 + lane] = lane == 0 ? float4{middle.real, 0, middle.imaginary, 0} : float4{};
}

struct Rows {
  float* real;
  float4* pairs;
  const Complex* twiddles;
  bool second = false;  // Which of the pairs comes back.
};

template <bool kForward>
__global__ void __launch_bounds__(kShare* kRows) rows_kernel(const __grid_constant__ Rows task) {
  __shared__ float exchanges[kRows][kExchangeFloats];
  const unsigned y = blockIdx.x * kRows + threadIdx.y;
  float* row = task.real + y * kLength + threadIdx.x;
  Points points;
  if constexpr (kForward) {
#pragma unroll
    for (int j = 0; j < kShare; ++j) points[j] = {row[kShare * j], 0};
    store_row(points, task.pairs + y * kStride, task.twiddles, exchanges[threadIdx.y]);
  } else {
    load_row(task.pairs + y * kStride, points, task.twiddles, exchanges[threadIdx.y]);
#pragma unroll
    for (int j = 0; j < kShare; ++j)
      row[kShare * j] = task.second ? points[j].imaginary : points[j].real;
  }
}

// Blocks read their neighbours' rows of the pairs and of t, so those go into other arrays.
struct Splits {
  const float4* from;
  float4* to;
  const Complex* twiddles;
  const float* data;
  const float* trust;
  float* s;
  const float* old_tx;
  const float* old_ty;
  float* tx;
  float* ty;
  Proxes proxes;
};

// A warp has a row, and a block one more above and below its own.
template <bool kFirst>
__global__ void __launch_bounds__(kShare*(kRows + 2), 2)
    splits_kernel(const __grid_constant__ Splits task) {
  __shared__ float exchanges[kRows + 2][kExchangeFloats];
  const auto lane = static_cast<int>(threadIdx.x);
  const auto warp = static_cast<int>(threadIdx.y);
  const int y = (static_cast<int>(blockIdx.x) * kRows + warp - 1) & (kLength - 1);
  const bool is_own = warp > 0 && warp <= kRows;
  float* exchange = exchanges[warp];
  Points points;  // k * u and u, and then the two targets.
  load_row(task.from + y * kStride, points, task.twiddles, exchange);
  __syncwarp();
#pragma unroll
  for (int j = 0; j < kShare; ++j) exchange[lane + kShare * j] = points[j].imaginary;
  __syncthreads();

  if (warp <= kRows) {
    float* below = exchanges[warp + 1];  // It gives its u, and gets this row's flow down.
    const float first_u = points[0].imaginary;
    float flow_before = 0;
#pragma unroll
    for (int j = 0; j < kShare; ++j) {
      const int x = lane + kShare * j;
      const int at = y * kLength + x;
      const float u = points[j].imaginary;
      const float next_u = j + 1 < kShare ? points[(j + 1) % kShare].imaginary : first_u;
      Vector t{__shfl_sync(kAllLanes, lane == 0 ? next_u : u, lane + 1) - u, below[x] - u};
      if constexpr (!kFirst)
        t = task.proxes.next_t({__ldg(task.old_tx + at), __ldg(task.old_ty + at)}, t, x, y);
      const Vector flow = task.proxes.reflected_t(t, x, y);
      below[x] = flow.y;
      points[j].imaginary =
          __shfl_sync(kAllLanes, lane == kShare - 1 ? flow_before : flow.x, lane + kShare - 1) -
          flow.x - flow.y;
      flow_before = flow.x;
      if (!is_own) continue;
      const float data = __ldg(task.data + at);
      const float trust = __ldg(task.trust + at);
      float s = points[j].real;
      if constexpr (!kFirst) s = task.proxes.next_s(__ldg(task.s + at), s, data, trust);
      points[j].real = task.proxes.reflected_s(s, data, trust);
      task.s[at] = s;
      task.tx[at] = t.x;
      task.ty[at] = t.y;
    }
    const float wrapped = __shfl_sync(kAllLanes, flow_before, kShare - 1);
    if (lane == 0) points[0].imaginary += wrapped;
  }
  __syncthreads();
  if (!is_own) return;
#pragma unroll
  for (int j = 0; j < kShare; ++j) points[j].imaginary += exchange[lane + kShare * j];
  store_row(points, task.to + y * kStride, task.twiddles, exchange);
}

struct Columns {
  enum class Job : std::uint8_t { keep_psf, convolve, solve };

  Complex* pairs;
  const Complex* twiddles;
  Complex* psf;
  const float* squared_sines;
  Job job;
  float ratio = 0;
};

// Neighbouring threads have the two columns of a pair.
__global__ void __launch_bounds__(2 * kPairs * kShare, 2)
    columns_kernel(const __grid_constant__ Columns task) {
  constexpr int kAbreast = 2 * kPairs;
  constexpr int kFrequencies = kLength / 2 + 1;
  constexpr float kScale = 1.0F / (kLength * kLength);
  __shared__ float exchanges[kExchangeFloats * kAbreast];
  const auto place = static_cast<int>(threadIdx.y);
  const auto column = static_cast<int>(blockIdx.x * kAbreast + threadIdx.x);
  const int x = min(column / 2, kFrequencies - 1);  // Those beyond hold zeros.
  const bool second = column % 2 == 1;
  Complex* own = task.pairs + place * 2 * kStride + column;
  Complex* psf = task.psf + place * kFrequencies + x;
  Points points;
#pragma unroll
  for (int j = 0; j < kShare; ++j) points[j] = own[j * kShare * 2 * kStride];
  fft1024::transform<kAbreast>(points, place, task.twiddles, exchanges + threadIdx.x);

  if (task.job == Columns::Job::keep_psf) {
    if (column != 2 * x) return;
#pragma unroll
    for (int j = 0; j < kShare; ++j) psf[j * kShare * kFrequencies] = points[j];
    return;
  }
  const float along = __ldg(task.squared_sines + x);
#pragma unroll
  for (int j = 0; j < kShare; ++j) {
    const float2 loaded = __ldg(reinterpret_cast<const float2*>(psf) + j * kShare * kFrequencies);
    const Complex k{loaded.x, loaded.y};
    const float squared_d = along + __ldg(task.squared_sines + kLength + place + kShare * j);
    Complex weight{second ? 0.0F : 1.0F, 0};
    float gain = kScale;
    if (task.job == Columns::Job::solve) {  // As SolveForU does.
      weight = second ? Complex{squared_d > 0 ? task.ratio : 0, 0} : conjugate(k);
      gain = __fdividef(kScale, squared(k) + task.ratio * squared_d);
    }
    const Complex term = times(weight, points[j]);
    const Complex u{gain * (term.real + __shfl_xor_sync(kAllLanes, term.real, 1)),
                    gain * (term.imaginary + __shfl_xor_sync(kAllLanes, term.imaginary, 1))};
    points[j] = second ? u : times(k, u);
  }
  fft1024::transform_back<kAbreast>(points, place, task.twiddles, exchanges + threadIdx.x);
#pragma unroll
  for (int j = 0; j < kShare; ++j) own[j * kShare * 2 * kStride] = points[j];
}

class Admm {
 public:
  // Sharing a transform gives the gradient's target the rounding of the data's, which the ratio of
  // the penalties multiplies.
  static bool suits(const Deblur& task) {
    const bool l1 = task.method.fidelity == Fidelity::l1;
    return task.method.solver == DeblurSolver::admm && task.domain == Workspace::kFusedSize &&
           std::ranges::all_of(task.bands, [&](const DeblurBand& band) {
             return Penalties::of(l1, scaled_weight(band, l1)).ratio() <= 16;
           });
  }

  Admm(const GpuPixelLoop& loop, const Workspace& space, Size psf)
      : queue_(loop.queue), space_(space) {
    loop(Rect{0, 0, kShare, kShare}, fft1024::Twiddles{space.twiddles});
    lay_out_operators(loop, space, psf);
    rows<true>(space.blurred, 0);
    columns(Columns::Job::keep_psf, 0);
  }

  // As solve_by_admm().
  void solve(const Problem<GpuPixelLoop>& problem, int iterations, bool reblurred) const {
    const Penalties penalties = Penalties::of(problem.l1, problem.weight);
    problem.loop.torus(space_.size, ScaleTrust{space_.trust, penalties.data, problem.l1});
    rows<true>(space_.u, 0);
    columns(Columns::Job::convolve, 0);
    const std::array<std::array<float*, 2>, 2> t = {
        {{space_.blurred, space_.u}, {space_.spare[1], space_.spare[2]}}};
    for (int done = 0; done < iterations; ++done) {
      const int from = done % 2;
      const int to = 1 - from;
      launch(done == 0 ? splits_kernel<true> : splits_kernel<false>, kLength / kRows,
             {kShare, kRows + 2}, queue_,
             Splits{pairs(from), pairs(to), space_.twiddles, space_.data, space_.trust,
                    space_.spare[0], t[from][0], t[from][1], t[to][0], t[to][1],
                    Proxes::of(problem, penalties)});
      columns(Columns::Job::solve, to, penalties.ratio());
    }
    rows<false>(space_.u, iterations % 2, !reblurred);
  }

 private:
  float4* pairs(int which) const { return reinterpret_cast<float4*>(space_.paired.at(which)); }

  template <bool kForward>
  void rows(float* real, int which, bool second = false) const {
    launch(rows_kernel<kForward>, kLength / kRows, {kShare, kRows}, queue_,
           Rows{real, pairs(which), space_.twiddles, second});
  }

  void columns(Columns::Job job, int which, float ratio = 0) const {
    launch(columns_kernel, kStride / kPairs, {2 * kPairs, kShare}, queue_,
           Columns{space_.paired.at(which), space_.twiddles, space_.psf, space_.squared_sines, job,
                   ratio});
  }

  Queue queue_;
  const Workspace& space_;
};

}  // namespace halotile::deblur::fused
