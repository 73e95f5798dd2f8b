// The CUDA schedule of deblurring with the network.
#include "kernels/deblur/prior_loops.h"
#include "kernels/network/gpu_device.cuh"

namespace halotile::deblur::prior {

void run_gpu(const Deblur& task, Queue queue) {
  const std::vector<float>& taps = task.psf->taps;
  deblur_tile(unet::GpuDevice{{queue}}, task,
              [&](float* to) { upload(to, taps.data(), taps.size() * sizeof(float), queue); });
}

}  // namespace halotile::deblur::prior
