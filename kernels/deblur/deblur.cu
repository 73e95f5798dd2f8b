// The CUDA schedule of deblurring: a kernel for each step, between cuFFT's.
#include "kernels/deblur/deblur_steps.h"
#include "kernels/launch.cuh"

namespace halotile::deblur {

void run_gpu(const Deblur& task, Queue queue) {
  Scratch scratch(task.scratch);
  const Workspace space = Workspace::in(scratch, task.domain, true);
  const std::vector<float>& taps = task.psf->taps;
  upload(space.spare[0], taps.data(), taps.size() * sizeof(float), queue);
  deblur_bands(GpuPixelLoop{queue}, task, space);
}

}  // namespace halotile::deblur
