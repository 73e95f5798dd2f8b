// Measures a band's noise in its flattest 8 x 8 blocks. They are picked by the energy at their
// lowest frequencies, and the level and grain are fitted to the variances at the others, so picking
// them does not bias what is measured.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "kernels/noise/noise.h"

namespace halotile {

struct FitNoise {
  std::span<const Planes<const float>> patches;
  int band = 0;
  float least = 0;  // A block with a pixel at either of these may be clipped, and is left out.
  float most = 0;
  std::optional<double> grain;  // If it is known.
  bool correlate = false;
  std::byte* scratch = nullptr;
};

struct NoiseFit {
  Noise noise;
  double correlation = 0;  // The mean of this band's with each other band's, if asked for.
};

std::size_t noise_fit_scratch_bytes();

NoiseFit fit_noise(const FitNoise& task);

}  // namespace halotile
