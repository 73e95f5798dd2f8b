// The CPU schedule of learned denoising.
#include "kernels/denoise/learned.h"

#include "kernels/denoise/learned_loops.h"
#include "kernels/dispatch.h"
#include "kernels/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/learned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace halotile::HWY_NAMESPACE {
namespace {

using Cpu = unet::CpuDevice<CpuPixelLoop>;

void measured_cpu(const MeasuredDenoise& task) { learned::denoise(Cpu{}, task); }
void photo_cpu(const PhotoDenoise& task) { learned::denoise(Cpu{}, task); }
void damage_cpu(const DamageSearch& task) { learned::find_damage(Cpu{}, task); }

}  // namespace
}  // namespace halotile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halotile {
namespace {

std::size_t bytes_for(Size input, int details, int means, bool on_gpu) {
  // Wherever a tile begins, this rectangle touches at least as many cells.
  const Rect rect = Rect::of(input).translated(-1, -1);
  return on_gpu ? scratch_bytes_of<learned::Workspace<std::uint16_t>>(rect, details, means)
                : scratch_bytes_of<learned::Workspace<float>>(rect, details, means);
}

}  // namespace

HWY_EXPORT(measured_cpu);
HWY_EXPORT(photo_cpu);
HWY_EXPORT(damage_cpu);

std::size_t measured_scratch_bytes(Size input, std::span<const BandMix> mixes, bool on_gpu) {
  return bytes_for(input, largest_mix(mixes), 1, on_gpu);
}

std::size_t photo_scratch_bytes(Size input, int bands, bool on_gpu) {
  return bytes_for(input, photo_bands(bands), photo_bands(bands), on_gpu);
}

void run_measured_denoise(const MeasuredDenoise& task, Queue queue) {
  HALOTILE_DISPATCH(queue, measured_cpu, learned::run_gpu, task);
}

void run_photo_denoise(const PhotoDenoise& task, Queue queue) {
  HALOTILE_DISPATCH(queue, photo_cpu, learned::run_gpu, task);
}

void run_damage_search(const DamageSearch& task, Queue queue) {
  HALOTILE_DISPATCH(queue, damage_cpu, learned::run_gpu, task);
}

}  // namespace halotile
#endif
