// Removes one band's speckle with the network that is told the noise, which works on the logarithm
// of the intensity. Point targets and areas of zeros stay as they are, and influence nothing.
#pragma once

#include <cmath>

#include "kernels/denoise/learned.h"
#include "kernels/dispatch.h"
#include "kernels/portable.h"
#include "kernels/repair/speckle.h"
#include "kernels/scratch.h"

namespace halotile {

// Speckle's logarithm has a long dark tail, which the network would leave as dark spots. Its cube
// root is nearly Gaussian. This takes the logarithm of a pixel over its surroundings, and gives the
// cube root below a knee. Above it, where the scene's bright details are, it stays a logarithm.
HALOTILE_PORTABLE float evened(float excess, float root_of_knee, float log_of_knee) {
  return excess < log_of_knee ? 3 * (expf(excess / 3) - 1)
                              : 3 * (root_of_knee - 1) + (excess - log_of_knee);
}

struct Despeckle {
  static constexpr int kNear = 3;   // The radius of a pixel's surroundings.
  static constexpr int kWide = 16;  // The radius of the square whose mean intensity is kept.
  static constexpr int64_t kReach = kNear + kLearnedReach + unet::kAlignment;
  static_assert(kNear + kWide <= unet::kAlignment);

  // Each plane covers the output and its reach, even beyond the image.
  struct Workspace {
    Plane<float> logs;
    Plane<float> even;
    Plane<float> clean;
    Plane<float> tops;  // This and the next are summed over squares, and then divided.
    Plane<float> bottoms;
    Plane<float> rows;

    static Workspace in(Scratch& scratch, const Rect& output) {
      const auto plane = [&] { return scratch.plane<float>(output.grown(kReach)); };
      return {plane(), plane(), plane(), plane(), plane(), plane()};
    }
  };

  Plane<const float> input;  // Covers the reach, as far as the image goes.
  Plane<float> output;       // Aligned as for the network.
  RadarValues values;
  Speckle speckle;
  std::span<const Noise> noise;  // One band's, at the level of speckle.deviation.
  std::span<const BandMix> mixes;
  std::byte* scratch = nullptr;  // A Workspace, and then the network's.
};

namespace despeckle {

inline constexpr float kLogPerDecibel = 0.230258509F;
inline constexpr float kLargestLog = 200;  // Beyond that of any float's square.

struct TakeLog {
  Plane<const float> input;
  Plane<float> logs;
  RadarValues values;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float value = input.rect.contains(x, y) ? *input.at(x, y) : kInvalid;
    if (values == RadarValues::decibels) {
      *logs.at(x, y) = limited(value * kLogPerDecibel, kLargestLog);
    } else {
      *logs.at(x, y) =
          value > 0 ? logf(value) * (values == RadarValues::amplitude ? 2.0F : 1.0F) : kInvalid;
    }
  }
};

struct Tally {
  Plane<float> from;
  Despeckle::Workspace space;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float value = *from.at(x, y);
    *space.tops.at(x, y) = is_valid(value) ? value : 0;
    *space.bottoms.at(x, y) = is_valid(value) ? 1 : 0;
  }
};

template <int kRadius>
struct SumAlong {
  Plane<float> from;
  Plane<float> to;
  int64_t step;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float* centre = from.at(x, y);
    float sum = *centre;
    HALOTILE_UNROLL
    for (int i = 1; i <= kRadius; ++i) sum += centre[i * step] + centre[-i * step];
    *to.at(x, y) = sum;
  }
};

template <int kRadius, typename Loop>
void sum_squares(const Loop& loop, const Rect& area, const Despeckle::Workspace& space) {
  for (const Plane<float>& plane : {space.tops, space.bottoms}) {
    loop({area.x, area.y - kRadius, area.width, area.height + 2 * kRadius},
         SumAlong<kRadius>{plane, space.rows, 1});
    loop(area, SumAlong<kRadius>{space.rows, plane, space.rows.stride});
  }
}

struct Even {
  Despeckle::Workspace space;
  Plane<const float> input;
  Speckle speckle;
  float root_of_knee;
  float log_of_knee;

  // Returns whether the pixel is twice as bright as any on the rim of its surroundings.
  HALOTILE_PORTABLE bool stands_alone(int64_t x, int64_t y) const {
    constexpr int kRim = Despeckle::kNear;
    const auto rivals = [&](int dx, int dy) {
      return *space.logs.at(x + dx, y + dy) > *space.logs.at(x, y) - 0.69F;
    };
    for (int i = -kRim; i <= kRim; ++i) {
      if (rivals(i, -kRim) || rivals(i, kRim) || rivals(-kRim, i) || rivals(kRim, i)) return false;
    }
    return true;
  }

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float around = *space.tops.at(x, y) / *space.bottoms.at(x, y) + speckle.shortfall;
    // Speckle is rounded to zero here and there. Of 49 pixels, 40 then have a logarithm.
    const bool is_lone_zero = !is_valid(*space.logs.at(x, y)) && *space.bottoms.at(x, y) >= 40 &&
                              input.rect.contains(x, y) && is_valid(*input.at(x, y));
    const float excess = is_lone_zero ? -kLargestLog : *space.logs.at(x, y) - around;
    const bool is_target = excess > speckle.rarity && stands_alone(x, y);
    *space.even.at(x, y) =
        is_target ? kInvalid : around + evened(excess, root_of_knee, log_of_knee) - speckle.offset;
    *space.clean.at(x, y) = kInvalid;
  }
};

// Leaves out the pixels that are too bright to be the network's result with speckle.
struct DropTargets {
  Despeckle::Workspace space;
  float rarity;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float clean = *space.clean.at(x, y);
    *space.clean.at(x, y) = *space.logs.at(x, y) - clean > rarity ? kInvalid : clean;
  }
};

// Gives the intensity before and after, in units of its surroundings, so that a bright field does
// not outweigh a dark one.
struct Weigh {
  Despeckle::Workspace space;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float clean = *space.clean.at(x, y);
    const float unit = greater(*space.tops.at(x, y) / *space.bottoms.at(x, y), clean - 0.5F);
    const float before = *space.logs.at(x, y) - unit;
    *space.tops.at(x, y) = is_valid(clean) && is_valid(before) ? expf(before) : 0;
    *space.bottoms.at(x, y) = is_valid(clean) ? expf(clean - unit) : 0;
  }
};

struct Finish {
  Despeckle::Workspace space;
  Plane<const float> input;
  Plane<float> output;
  RadarValues values;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float value = *input.at(x, y);
    const float balance = limited(logf(*space.tops.at(x, y) / *space.bottoms.at(x, y)), 1.5F);
    const float clean = *space.clean.at(x, y) + balance;
    const float result = values == RadarValues::decibels
                             ? clean / kLogPerDecibel
                             : expf(values == RadarValues::amplitude ? clean / 2 : clean);
    // The logarithms' rounding must not disturb a flat area.
    const bool stays = !is_valid(clean) || fabsf(clean - *space.logs.at(x, y)) < 2e-4F;
    *output.at(x, y) = stays ? value : as_valid_as(value, result);
  }
};

}  // namespace despeckle

template <typename Loop>
void compute(const Loop& loop, const Despeckle& task) {
  constexpr int kNear = Despeckle::kNear;
  const Rect& area = task.output.rect;
  Scratch scratch(task.scratch);
  const auto space = Despeckle::Workspace::in(scratch, area);
  const Rect all = space.logs.rect;
  loop(all, despeckle::TakeLog{task.input, space.logs, task.values});
  loop(all, despeckle::Tally{space.logs, space});
  despeckle::sum_squares<kNear>(loop, all.grown(-kNear), space);
  loop(all.grown(-kNear),
       despeckle::Even{space, task.input, task.speckle, std::cbrt(task.speckle.knee),
                       std::log(task.speckle.knee)});

  const Rect cleaned = area.grown(unet::kAlignment).clipped(task.input.rect);
  const Rect seen = all.grown(-kNear).clipped(task.input.rect);
  run_measured_denoise({{space.even.cropped(seen).view(), 0, 1},
                        {space.clean.cropped(cleaned), 0, 1},
                        task.noise,
                        task.mixes,
                        1,
                        task.scratch + scratch.bytes()},
                       loop.queue);

  // The mean of a logarithm says little about the mean intensity where the ground has texture, so
  // the result is scaled to the input's mean over a wide square.
  const Rect weighed = area.grown(Despeckle::kWide);
  loop(weighed.grown(kNear), despeckle::DropTargets{space, task.speckle.rarity});
  loop(weighed.grown(kNear), despeckle::Tally{space.clean, space});
  despeckle::sum_squares<kNear>(loop, weighed, space);
  loop(weighed, despeckle::Weigh{space});
  despeckle::sum_squares<Despeckle::kWide>(loop, area, space);
  loop(area, despeckle::Finish{space, task.input, task.output, task.values});
}

HALOTILE_KERNEL(run_despeckle, Despeckle)

}  // namespace halotile
