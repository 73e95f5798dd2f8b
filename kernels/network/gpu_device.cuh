// The GPU's counterpart of CpuDevice.
#pragma once

#include <cuda_fp16.h>

#include "kernels/launch.cuh"
#include "kernels/network/features.h"

namespace halotile::unet {

// A float16. Unlike __half it is trivially copied, so a cell of them moves in wide accesses.
struct Half {
  std::uint16_t bits;

  __device__ Half& operator=(float value) {
    bits = __half_as_ushort(__float2half_rn(value));
    return *this;
  }
  __device__ explicit operator float() const { return __half2float(__ushort_as_half(bits)); }
};

struct GpuDevice {
  using Loop = GpuPixelLoop;
  using Stored = std::uint16_t;
  using Number = Half;
  Loop loop;

  void run_network(Network network, const Regions& regions, const Workspace<Stored>& space) const {
    run(network, regions, space, loop.queue);
  }
};

}  // namespace halotile::unet
