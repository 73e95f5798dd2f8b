// Convolution with a small PSF from shared memory, in one kernel with the step that uses it. It
// reads and writes a fifth of what a pair of FFTs does.
#pragma once

#include "kernels/deblur/psf.h"
#include "kernels/launch.cuh"

namespace halotile::deblur {

template <int kRadius, typename Step>
struct DirectTask {
  const float* from;
  Size size;
  float weights[2 * kRadius + 1][2 * kRadius + 1];  // Of the pixels around one, a column at a time.
  Step step;
};

// A thread makes a run of pixels down a column, from one window of registers.
inline constexpr int kDirectRun = 8;
inline constexpr Size kDirectPatch{32, 8 * kDirectRun};

template <int kRadius, typename Step>
__global__ void direct_kernel(const __grid_constant__ DirectTask<kRadius, Step> task) {
  constexpr int kSide = 2 * kRadius + 1;
  constexpr Size kRead = Size{kDirectPatch.width, kDirectPatch.height}.grown(kRadius);
  __shared__ float patch[kRead.height][kRead.width];
  const auto width = static_cast<int>(task.size.width);
  const auto height = static_cast<int>(task.size.height);
  const auto left = static_cast<int>(blockIdx.x * kDirectPatch.width);
  const auto top = static_cast<int>(blockIdx.y * kDirectPatch.height);
  // What lies further beyond the edge is not used.
  const auto wrapped = [](int at, int length) {
    return at < 0 ? at + length : (at >= length ? min(at - length, kRadius) : at);
  };
  const auto thread = static_cast<int>(threadIdx.y * kDirectPatch.width + threadIdx.x);
#pragma unroll
  for (int first = 0; first < kRead.area(); first += 256) {
    const int x = (first + thread) % int{kRead.width};
    const int y = (first + thread) / int{kRead.width};
    if (y >= kRead.height) break;
    patch[y][x] = __ldg(task.from + int64_t{wrapped(top + y - kRadius, height)} * width +
                        wrapped(left + x - kRadius, width));
  }
  __syncthreads();

  const auto first_row = static_cast<int>(threadIdx.y * kDirectRun);
  float sums[kDirectRun] = {};
#pragma unroll 1
  for (int across = 0; across < kSide; ++across) {
    float window[kDirectRun + 2 * kRadius];
#pragma unroll
    for (int i = 0; i < kDirectRun + 2 * kRadius; ++i)
      window[i] = patch[first_row + i][threadIdx.x + across];
#pragma unroll
    for (int i = 0; i < kSide * kDirectRun; ++i) {
      sums[i % kDirectRun] = fmaf(task.weights[across][i / kDirectRun],
                                  window[i / kDirectRun + i % kDirectRun], sums[i % kDirectRun]);
    }
  }
  const int x = left + static_cast<int>(threadIdx.x);
#pragma unroll
  for (int i = 0; i < kDirectRun; ++i) {
    const int y = top + first_row + i;
    if (x < width && y < height) task.step(site_on(task.size, x, y), sums[i]);
  }
}

// It stands in for Spectral, with the solvers that only convolve.
struct Direct {
  static constexpr int kLargestRadius = 6;

  const Psf& psf;
  Size size;
  Queue queue;

  static int64_t radius_of(const Psf& psf) { return std::max(psf.size.width, psf.size.height) / 2; }

  template <typename Step>
  void convolve_for(const Step& step, const float* from, bool adjoint) const {
    if (radius_of(psf) <= 2) return run<2>(step, from, adjoint);
    if (radius_of(psf) <= 4) return run<4>(step, from, adjoint);
    run<kLargestRadius>(step, from, adjoint);
  }

  template <int kRadius, typename Step>
  void run(const Step& step, const float* from, bool adjoint) const {
    DirectTask<kRadius, Step> task{from, size, {}, step};
    const auto [columns, rows] = psf.size;
    const int64_t sign = adjoint ? 1 : -1;
    for (int64_t i = 0; i < psf.size.area(); ++i) {
      task.weights[kRadius + sign * (i % columns - columns / 2)]
                  [kRadius + sign * (i / columns - rows / 2)] = psf.taps[i];
    }
    launch(direct_kernel<kRadius, Step>, blocks_for(size, kDirectPatch), {32, 8}, queue, task);
  }
};

}  // namespace halotile::deblur
