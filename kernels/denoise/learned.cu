// The CUDA schedule of learned denoising.
#include <cuda_fp16.h>

#include "kernels/denoise/learned_loops.h"
#include "kernels/launch.cuh"

namespace halotile::learned {
namespace {

struct Gpu {
  using Loop = GpuPixelLoop;
  using Stored = std::uint16_t;
  using Number = __half;
  Loop loop;

  void run_network(Network network, const unet::Regions& regions,
                   const unet::Workspace<Stored>& space) const {
    unet::run(network, regions, space, loop.queue);
  }
};

}  // namespace

void run_gpu(const MeasuredDenoise& task, Queue queue) { denoise(Gpu{{queue}}, task); }
void run_gpu(const PhotoDenoise& task, Queue queue) { denoise(Gpu{{queue}}, task); }

}  // namespace halotile::learned
