// The median's CUDA schedule: each thread takes its window from shared memory into registers.
#include "kernels/filter/median_network.h"
#include "kernels/launch.cuh"

namespace halotile::median {
namespace {

template <int kLow, int kHigh>
__device__ __forceinline__ int order(float* values) {
  const float low = fminf(values[kLow], values[kHigh]);
  values[kHigh] = fmaxf(values[kLow], values[kHigh]);
  values[kLow] = low;
  return 0;
}

template <int kSide, int... kPair>
__device__ __forceinline__ void order_all(float* values, std::integer_sequence<int, kPair...>) {
  [[maybe_unused]] const int in_turn[] = {
      order<kNetwork<kSide>.pairs[kPair].low, kNetwork<kSide>.pairs[kPair].high>(values)...};
}

template <int kSide>
struct Select {
  __device__ float operator()(const float* centre, int stride) const {
    float values[kSide * kSide];
    float filler = first_filler(kSide);
#pragma unroll
    for (int i = 0; i < kSide * kSide; ++i) {
      const float value = centre[(i / kSide - kSide / 2) * stride + i % kSide - kSide / 2];
      values[i] = is_valid(value) ? value : filler;
      filler = is_valid(value) ? filler : -filler;
    }
    order_all<kSide>(values, std::make_integer_sequence<int, kNetwork<kSide>.count>());
    return is_valid(*centre) ? values[kSide * kSide / 2] : kInvalid;
  }
};

template <int kSide = Median::kSmallest>
void run(const GpuPixelLoop& loop, const Median& task) {
  if (task.side == kSide) {
    loop.stencil(task.input, square_window(kSide), task.output, Select<kSide>{});
  } else if constexpr (kSide < Median::kLargest) {
    run<kSide + 1>(loop, task);
  }
}

}  // namespace

void run_gpu(const Median& task, Queue queue) { run(GpuPixelLoop{queue}, task); }

}  // namespace halotile::median
