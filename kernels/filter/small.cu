// The CUDA schedule of the small filters.
#include "kernels/filter/small_steps.h"
#include "kernels/launch.cuh"

namespace halotile::small {

void run_gpu(const Gradient& task, Queue queue) { run(GpuPixelLoop{queue}, task); }
void run_gpu(const Unsharp& task, Queue queue) { run(GpuPixelLoop{queue}, task); }
void run_gpu(const Grey& task, Queue queue) { run(GpuPixelLoop{queue}, task); }

}  // namespace halotile::small
