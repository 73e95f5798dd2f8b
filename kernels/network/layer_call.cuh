// What the GPU kernels of a layer share: their argument, and how a warp's sums start and end.
#pragma once

#include <cuda_fp16.h>

#include <cmath>

#include "kernels/network/layers.h"
#include "kernels/network/weights.h"

namespace halotile::unet {

inline constexpr int kWarps = 4;     // So many warps share the cells that they stage.
inline constexpr int kColumns = 16;  // A warp computes rows of this many cells.

// A rectangle in a level's buffer.
struct Area {
  int left;
  int top;
  int right;
  int bottom;
};

struct LayerCall {
  const std::uint16_t* from;
  std::uint16_t* to;
  const uint4* weights;
  int width;  // The size of the buffer that `region` lies in.
  int height;
  Area region;
  // Every other layer works upwards, and so starts on the rows that are still in the cache.
  bool upwards;
};

// The adjacent channels of one cell that a lane computes, as pairs of float16. They are kept as
// words, because the compiler moves an array of __half2 one element at a time.
template <int Fragments>
struct alignas(4 * Fragments) Run {
  std::uint32_t pairs[Fragments];

  // `half` is 0 for the lane's first cell in a row, and 1 for its second.
  __device__ __forceinline__ void start(float (*sums)[4], int half) const {
#pragma unroll
    for (int j = 0; j < Fragments; ++j) {
      sums[j][2 * half] = __half2float(__ushort_as_half(pairs[j] & 0xFFFF));
      sums[j][2 * half + 1] = __half2float(__ushort_as_half(pairs[j] >> 16));
    }
  }

  template <Role Kind>
  static __device__ __forceinline__ Run of(const float (*sums)[4], int half) {
    const auto rectified = [](float sum) { return Kind == Role::branch ? fmaxf(sum, 0) : sum; };
    Run run;
#pragma unroll
    for (int j = 0; j < Fragments; ++j) {
      const __half2_raw pair =
          __floats2half2_rn(rectified(sums[j][2 * half]), rectified(sums[j][2 * half + 1]));
      run.pairs[j] = pair.x | std::uint32_t{pair.y} << 16;
    }
    return run;
  }
};

// Runs a `branch` or `merge` layer below level 0, if the GPU is a Hopper. Returns whether it is.
bool run_on_hopper(const Layer& layer, const LayerCall& call, Queue queue);

}  // namespace halotile::unet
