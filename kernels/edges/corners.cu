// The CUDA schedule of corners: a kernel for each step, and the Gaussian's for the window.
#include "kernels/edges/corners_steps.h"
#include "kernels/launch.cuh"

namespace halotile::corners {

void run_gpu(const CornerResponse& task, Queue queue) { run(GpuPixelLoop{queue}, task); }
void run_gpu(const Peaks& task, Queue queue) { run(GpuPixelLoop{queue}, task); }

}  // namespace halotile::corners
