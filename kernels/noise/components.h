// Finds the few mixtures of an image's bands that hold most of its scene.
#pragma once

#include <span>
#include <vector>

#include "kernels/noise/noise.h"

namespace halotile {

// Returns the principal components of the detail, strongest first, when each band is in units of
// its noise. Each has a weight for every band, which is zero throughout for a band that is best
// denoised alone. The result is empty if all are. Allocates band_analysis_bytes().
std::vector<std::vector<double>> principal_components(std::span<const Planes<const float>> patches,
                                                      std::span<const Noise> noise);

}  // namespace halotile
