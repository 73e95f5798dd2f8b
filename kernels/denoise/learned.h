// Denoises with the networks in kernels/network/. A network sees each pixel's detail, which is its
// difference from the local mean, and returns the noise. No result leaves the range of the valid
// pixels that its mean was taken from, so a flat area stays exactly as it is.
#pragma once

#include <span>

#include "core/plane.h"
#include "kernels/denoise/mixing.h"
#include "kernels/network/layers.h"

namespace halotile {

inline constexpr int kMeanRadius = 8;
inline constexpr int64_t kLearnedReach = unet::kReach + kMeanRadius;
inline constexpr double kMaxStrength = 3;

// In both tasks, the output is aligned to unet::kAlignment, and the input covers the reach around
// it, both as far as the image goes. Below a strength of 1, that share of the noise is removed.
// Above 1, faint detail is removed as well.

// For the network that is told the noise. A band that is in no mix is copied.
struct MeasuredDenoise {
  Planes<const float> input;
  Planes<float> output;
  std::span<const Noise> noise;
  std::span<const BandMix> mixes;
  float strength = 1;
  std::byte* scratch = nullptr;
};

// Returns how many bands the photo network takes at once. Three are RGB, and any others are grey.
constexpr int photo_bands(int bands) { return bands == 3 ? 3 : 1; }

// For the network that finds a photo's noise by itself.
struct PhotoDenoise {
  Planes<const float> input;
  Planes<float> output;
  float white = 255;  // The pixel value of white.
  // How much noise is typical of the photo, in pixel values. The first look, which finds that out,
  // leaves it negative.
  float level = -1;
  float strength = 1;
  std::byte* scratch = nullptr;
};

// For the network that finds dust and scratches, which sees a photo as the one above does. It needs
// photo_scratch_bytes().
struct DamageSearch {
  Planes<const float> input;  // One band, or RGB.
  Plane<float> odds;          // For each pixel, the logarithm of the odds that it is damaged.
  float white = 255;
  std::byte* scratch = nullptr;
};

std::size_t measured_scratch_bytes(Size input, std::span<const BandMix> mixes, bool on_gpu);
std::size_t photo_scratch_bytes(Size input, int bands, bool on_gpu);

void run_measured_denoise(const MeasuredDenoise& task, Queue queue);
void run_photo_denoise(const PhotoDenoise& task, Queue queue);
void run_damage_search(const DamageSearch& task, Queue queue);

}  // namespace halotile
