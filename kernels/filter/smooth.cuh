// One pixel of a Gaussian along one axis, for the CUDA kernels that fuse it with something.
#pragma once

#include <cmath>

namespace halotile::gaussian {

// `at(k)` is the pixel k steps from the centre.
template <typename At>
__device__ __forceinline__ float smooth(const float* taps, int radius, const At& at) {
  const float centre = at(0);
  const float twice = centre + centre;
  float sum = 0;
#pragma unroll 16
  for (int k = radius; k > 0; --k) sum = fmaf(taps[k], (at(-k) + at(k)) - twice, sum);
  return centre + sum;
}

}  // namespace halotile::gaussian
