// The CUDA schedule of learned denoising.
#include "kernels/denoise/learned_loops.h"
#include "kernels/network/gpu_device.cuh"

namespace halotile::learned {

void run_gpu(const MeasuredDenoise& task, Queue queue) { denoise(unet::GpuDevice{{queue}}, task); }
void run_gpu(const PhotoDenoise& task, Queue queue) { denoise(unet::GpuDevice{{queue}}, task); }
void run_gpu(const DamageSearch& task, Queue queue) { find_damage(unet::GpuDevice{{queue}}, task); }

}  // namespace halotile::learned
