// The CPU schedule of deblurring: vectorised loops between Fourier transforms.
#include "kernels/deblur/deblur.h"

#include "kernels/deblur/deblur_loops.h"
#include "kernels/deblur/prior_loops.h"
#include "kernels/dispatch.h"
#include "kernels/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/deblur/deblur.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace halotile::HWY_NAMESPACE {
namespace {

void deblur_cpu(const Deblur& task) {
  if (task.method.prior != DeblurPrior::tv) {
    deblur::prior::deblur_tile(unet::CpuDevice<CpuPixelLoop>{}, task,
                               [&](float* to) { std::ranges::copy(task.psf->taps, to); });
    return;
  }
  Scratch scratch(task.scratch);
  const auto space = deblur::Workspace::in(scratch, task.domain, false);
  std::ranges::copy(task.psf->taps, space.spare[0]);
  deblur::deblur_by_ffts(CpuPixelLoop{}, task, space);
}

}  // namespace
}  // namespace halotile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halotile {

HWY_EXPORT(deblur_cpu);

int64_t deblur_margin(int64_t psf, DeblurPrior prior) {
  if (prior != DeblurPrior::tv)
    return psf - 1 + 2 * (deblur::prior::kRim + deblur::prior::kGap + unet::kLargestCell - 1);
  return std::max(psf - 1, int64_t{2} * deblur::Median::kReach);
}

Size deblur_domain(Size input, Size psf, DeblurPrior prior) {
  const Size least{fft_length(input.width + deblur_margin(psf.width, prior)),
                   fft_length(input.height + deblur_margin(psf.height, prior))};
  if (prior != DeblurPrior::tv) return least;
  // Round up to the fused kernels' size if it is close. A GPU is several times as fast at that
  // size, and a CPU loses little.
  constexpr Size kFused = deblur::Workspace::kFusedSize;
  const bool fits = least.width <= kFused.width && least.height <= kFused.height;
  return fits && 4 * least.area() >= 3 * kFused.area() ? kFused : least;
}

std::size_t deblur_scratch_bytes(Size domain, DeblurPrior prior, bool on_gpu) {
  if (prior == DeblurPrior::tv) return scratch_bytes_of<deblur::Workspace>(domain, on_gpu);
  const int bands = prior == DeblurPrior::learned_colour ? 3 : 1;
  return on_gpu ? scratch_bytes_of<deblur::prior::Workspace<std::uint16_t>>(domain, bands)
                : scratch_bytes_of<deblur::prior::Workspace<float>>(domain, bands);
}

void prepare_deblur_on_gpu(const Deblur& task) {
  if constexpr (kHasCuda) deblur::prepare_gpu(task);
}

void run_deblur(const Deblur& task, Queue queue) {
  HALOTILE_DISPATCH(queue, deblur_cpu, deblur::run_gpu, task);
}

}  // namespace halotile
#endif
