// The CUDA schedule of deblurring: fused kernels for the usual cases, and otherwise a kernel for
// each step between cuFFT's transforms.
#include "kernels/deblur/deblur_loops.h"
#include "kernels/deblur/direct.cuh"
#include "kernels/deblur/fused_admm.cuh"
#include "kernels/deblur/prior_loops.h"

namespace halotile::deblur {
namespace {

bool convolves_directly(const Deblur& task) {
  return task.method.solver != DeblurSolver::admm &&
         direct::radius_of(*task.psf) <= direct::kLargestRadius && task.domain.area() <= INT_MAX;
}

}  // namespace

void prepare_gpu(const Deblur& task) {
  const bool is_tv = task.method.prior == DeblurPrior::tv;
  if (!is_tv || (!convolves_directly(task) && !fused::Admm::suits(task))) load_cufft();
}

void run_gpu(const Deblur& task, Queue queue) {
  if (task.method.prior != DeblurPrior::tv) return prior::run_gpu(task, queue);
  const GpuPixelLoop loop{queue};
  Scratch scratch(task.scratch);
  const Workspace space = Workspace::in(scratch, task.domain, true);
  if (convolves_directly(task)) {
    return deblur_bands(loop, task, space, [&](const Problem<GpuPixelLoop>& problem) {
      solve_by_gradients(problem, direct::Gradients{*task.psf}, task.method);
    });
  }
  const std::vector<float>& taps = task.psf->taps;
  upload(space.spare[0], taps.data(), taps.size() * sizeof(float), queue);
  if (!fused::Admm::suits(task) || !fused::Admm::prepare_this_gpu())
    return deblur_by_ffts(loop, task, space);
  const fused::Admm admm(loop, space, task.psf->size);
  deblur_bands(loop, task, space, [&](const Problem<GpuPixelLoop>& problem) {
    admm.solve(problem, task.method.iterations, task.reblurred);
  });
}

}  // namespace halotile::deblur
