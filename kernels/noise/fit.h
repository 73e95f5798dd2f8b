// Estimates one band's noise from its flattest blocks. Where they hold texture that cannot be told
// from noise, the estimate errs low, so that a clean scene is left alone.
#pragma once

#include <optional>

#include "kernels/noise/flattest.h"
#include "kernels/noise/noise.h"

namespace halotile {

struct FitNoise {
  BandSamples samples;
  std::optional<double> grain;   // The grain, if it is known. Otherwise it is estimated.
  std::byte* scratch = nullptr;  // Holds kBlockAnalysisBytes.
};

struct NoiseFit {
  Noise noise;
  // Whether many blocks hold this noise and nothing else, so that it cannot be texture.
  bool is_certain = false;
  float least_activity = 0;  // Smoother blocks than this were left out as a margin.
};

NoiseFit fit_noise(const FitNoise& task);

// The fallback for when holes leave few whole blocks. Estimates the level from the median size of
// the checkerboard component of 2 x 2 pixels, assuming white noise.
double level_between_holes(const BandSamples& samples);

// Returns the rings in which noise of this grain stands out most from a picture.
constexpr RingRange telling_rings(double grain) {
  return grain < 0.7 ? RingRange{4, 5} : grain < 1.2 ? RingRange{2, 3} : RingRange{1, 2};
}

// Returns the energy in each ring for noise of level one.
std::array<double, kRings> ring_profile(double grain);

}  // namespace halotile
