// The sequence of steps that denoises a tile with a network, on either device.
#pragma once

#include "kernels/denoise/learned_steps.h"

namespace halotile::learned {

// No noise that the measured network is told of is further from zero than this many deviations.
inline constexpr float kLargestDeviations = 6;
// A photo's noise varies from place to place, and a JPEG's errors gather at edges.
inline constexpr float kLargestOverTypical = 12;
inline constexpr float kTypicalLevel = 0.012F;  // As a share of white. Its hint is zero.
inline constexpr float kFaintDetail = 0.008F;   // What each unit of strength above 1 removes.

template <typename Stored>
struct Workspace {
  unet::Workspace<Stored> network;
  Plane<float> padded;  // A band, with invalid pixels around it.
  Plane<float> rows[2];
  Planes<float> details;
  Planes<float> means;

  static Workspace in(Scratch& scratch, const Rect& input, int detail_count, int mean_count) {
    const Rect area = input.aligned(unet::kLargestCell);
    const auto planes = [&](int count) {
      return Planes<float>::padded(
          scratch.array<float>(Planes<float>::padded_elements(area.size(), count)), area, count);
    };
    const auto wider = [&] { return scratch.plane<float>(area.grown(kMeanRadius)); };
    return {unet::Workspace<Stored>::in(scratch, input),
            wider(),
            {wider(), wider()},
            planes(detail_count),
            planes(mean_count)};
  }
};

inline NoiseUnits units_of(const Noise& noise) {
  const double level = level_at(noise, noise.brightness);
  return {static_cast<float>(noise.brightness),
          static_cast<float>(std::min<double>(1 / level, FLT_MAX)),
          static_cast<float>(noise.shot / level),
          static_cast<float>(std::pow(least_level(noise) / level, 2))};
}

// `Device` is as in kernels/network/features.h.
template <typename Device>
class Tile {
 public:
  Tile(const Device& device, const Planes<const float>& input, const Planes<float>& output,
       std::byte* memory, int details, int means)
      : device_(device),
        input_(input),
        output_(output),
        scratch_(memory),
        space_(Workspace<typename Device::Stored>::in(scratch_, input.rect(), details, means)),
        regions_(output.rect(), space_.network.domain),
        seen_(unet::doubled(regions_.features)) {}

  void copy(int band) const {
    device_.loop(output_.rect(), Map<Unchanged>{input_[band], output_[band]});
  }

  void denoise(const BandMix& mix, std::span<const Noise> noise, float strength) const {
    const Planes<float> details = space_.details.part(0, static_cast<int>(mix.bands.size()));
    for (int i = 0; i < details.count; ++i) {
      find_detail(mix.bands[i], units_of(noise[mix.bands[i]]), space_.means[0], details[i]);
    }
    reflect(mix, details.cropped(seen_), false);
    // Each component's noise replaces its detail. The first guides the others, so it comes last.
    const float boost = std::max(strength, 1.0F);
    for (int i = details.count - 1; i >= 0; --i) {
      const float level = boost * mix.levels[i];
      const float guide_scale = i > 0 ? 1 / (boost * mix.levels[0]) : 0;
      device_.loop(regions_.features,
                   MeasuredFeatures<Number>{details[i].view(), 1 / level, details[0].view(),
                                            guide_scale, static_cast<float>(mix.grain), cells()});
      device_.run_network(Network::measured, regions_, space_.network);
      take_noise(
          TakeMeasuredNoise<Number>{cells(), kLargestDeviations, level, 1 / level, details[i]});
    }
    reflect(mix, details.cropped(output_.rect()), true);
    for (int i = 0; i < details.count; ++i) {
      subtract(mix.bands[i], units_of(noise[mix.bands[i]]), details[i], strength);
    }
  }

  void denoise(const PhotoDenoise& task) const {
    const bool first_look = task.level < 0;
    const float extra = std::max(task.strength - 1, 0.0F);
    const float level = std::max(task.level / task.white * (1 + extra), kFaintDetail * extra);
    const float hint = limited(std::log(level / kTypicalLevel) / 1.5F, 2);
    const NoiseUnits units =
        look_at_photo(Network::photo, task.white, first_look ? 0 : hint, first_look ? -1 : extra);
    const bool grey = input_.count == 1;
    const float limit = first_look ? kHuge : kLargestOverTypical * level / kPhotoUnit;
    for (int band = 0; band < input_.count; ++band) {
      take_noise(TakePhotoNoise<Number>{cells(), band, grey ? 3 : 1, limit, space_.details[band]});
      subtract(band, units, space_.details[band], task.strength);
    }
  }

  void find_damage(float white) const {
    look_at_photo(Network::retouch, white, 0, 0);
    take_noise(TakePhotoNoise<Number>{cells(), 0, 1, kHuge, space_.details[0]});
    device_.loop(output_.rect(), Map<Unchanged>{space_.details[0].view(), output_[0]});
  }

 private:
  using Number = typename Device::Number;

  // Runs the network on the photo's features, and returns the units that those are in.
  NoiseUnits look_at_photo(Network network, float white, float hint, float extra) const {
    const NoiseUnits units{.scale = 1 / (kPhotoUnit * white)};
    Planes<const float> details = space_.details.view();
    Planes<const float> means = space_.means.view();
    if (input_.count == 1) details.spacing = means.spacing = 0;
    for (int band = 0; band < input_.count; ++band) {
      find_detail(band, units, space_.means[band], space_.details[band]);
    }
    device_.loop(regions_.features, PhotoFeatures<Number>{details, means, hint, extra, cells()});
    device_.run_network(network, regions_, space_.network);
    return units;
  }

  unet::Cells<Cell<Number>> cells() const { return unet::cells_of<Number>(space_.network); }

  // Fills the padded plane around `area`, and returns the rows of `area` that a window reads.
  template <typename Function>
  Rect pad(int band, const Rect& area, const Function& function) const {
    const Rect all = area.grown(kMeanRadius);
    const Rect known = all.clipped(input_.rect());
    device_.loop(known, Map<Function>{input_[band], space_.padded, function});
    for (const Rect& side : unet::frame_between(all, known))
      device_.loop(side, Invalid{space_.padded});
    return {area.x, all.y, area.width, all.height};
  }

  void find_detail(int band, const NoiseUnits& units, const Plane<float>& mean,
                   const Plane<float>& detail) const {
    const Plane<const float> values = space_.padded.view();
    device_.loop(pad(band, seen_, units), SumRows{values, space_.rows[0], space_.rows[1]});
    device_.loop(seen_,
                 SumColumns{values, space_.rows[0].view(), space_.rows[1].view(), mean, detail});
  }

  void reflect(const BandMix& mix, const Planes<float>& planes, bool back) const {
    if (mix.mirror_count == 0) return;
    constexpr int kColumns = Device::Loop::kColumns;
    const float* first = mix.mirrors.on(device_.loop.queue);
    const Rect& rect = planes.rect();
    device_.loop(
        {0, rect.y, ceil_div(rect.width, kColumns), rect.height},
        Reflect<kColumns>{planes, first + (back ? (mix.mirror_count - 1) * planes.count : 0),
                          back ? -planes.count : planes.count, mix.mirror_count});
  }

  template <typename Step>
  void take_noise(const Step& step) const {
    device_.loop(unet::cells_over(output_.rect(), 0), step);
  }

  void subtract(int band, const NoiseUnits& units, const Plane<float>& noise,
                float strength) const {
    device_.loop(pad(band, output_.rect(), Unchanged{}),
                 RangeOfRows{space_.padded.view(), space_.rows[0], space_.rows[1]});
    device_.loop(output_.rect(),
                 Subtract{input_[band], noise.view(), space_.rows[0].view(), space_.rows[1].view(),
                          units, std::min(strength, 1.0F), output_[band]});
  }

  Device device_;
  Planes<const float> input_;
  Planes<float> output_;
  Scratch scratch_;
  Workspace<typename Device::Stored> space_;
  unet::Regions regions_;
  Rect seen_;  // The pixels that the network looks at.
};

template <typename Device>
void denoise(const Device& device, const MeasuredDenoise& task) {
  const Tile tile(device, task.input, task.output, task.scratch, largest_mix(task.mixes), 1);
  for (int band = 0; band < task.input.count; ++band) {
    if (least_level(task.noise[band]) == 0 || task.strength == 0) tile.copy(band);
  }
  if (task.strength == 0) return;
  for (const BandMix& mix : task.mixes) tile.denoise(mix, task.noise, task.strength);
}

template <typename Device>
void denoise(const Device& device, const PhotoDenoise& task) {
  const int bands = photo_bands(task.input.count);
  for (int first = 0; first < task.input.count; first += bands) {
    const Tile tile(device, task.input.part(first, bands), task.output.part(first, bands),
                    task.scratch, bands, bands);
    if (task.strength > 1 || (task.strength > 0 && task.level != 0)) {
      tile.denoise(task);
    } else {
      for (int band = 0; band < bands; ++band) tile.copy(band);
    }
  }
}

template <typename Device>
void find_damage(const Device& device, const DamageSearch& task) {
  const int bands = task.input.count;
  Tile(device, task.input, {task.odds, 0, 1}, task.scratch, bands, bands).find_damage(task.white);
}

void run_gpu(const DamageSearch& task, Queue queue);
void run_gpu(const MeasuredDenoise& task, Queue queue);
void run_gpu(const PhotoDenoise& task, Queue queue);

}  // namespace halotile::learned
