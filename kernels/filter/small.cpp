// The CPU schedule of the small filters.
#include "kernels/filter/small.h"

#include "kernels/filter/small_steps.h"
#include "kernels/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filter/small.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace halotile::HWY_NAMESPACE {
namespace {

void gradient_cpu(const Gradient& task) { small::run(CpuPixelLoop{}, task); }
void unsharp_cpu(const Unsharp& task) { small::run(CpuPixelLoop{}, task); }
void grey_cpu(const Grey& task) { small::run(CpuPixelLoop{}, task); }

}  // namespace
}  // namespace halotile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halotile {

HWY_EXPORT(gradient_cpu);
HWY_EXPORT(unsharp_cpu);
HWY_EXPORT(grey_cpu);

void run_gradient(const Gradient& task, Queue queue) {
  if (!queue.on_gpu()) {
    HWY_DYNAMIC_DISPATCH(gradient_cpu)(task);
  } else if constexpr (kHasCuda) {
    small::run_gpu(task, queue);
  }
}

void run_unsharp(const Unsharp& task, Queue queue) {
  if (!queue.on_gpu()) {
    HWY_DYNAMIC_DISPATCH(unsharp_cpu)(task);
  } else if constexpr (kHasCuda) {
    small::run_gpu(task, queue);
  }
}

void run_grey(const Grey& task, Queue queue) {
  if (!queue.on_gpu()) {
    HWY_DYNAMIC_DISPATCH(grey_cpu)(task);
  } else if constexpr (kHasCuda) {
    small::run_gpu(task, queue);
  }
}

}  // namespace halotile
#endif
