// Measures speckle in the most even blocks of an image's samples.
#pragma once

#include <optional>
#include <span>

#include "core/plane.h"
#include "kernels/repair/speckle.h"

namespace halotile {

// The moments of a band's speckle, taken of its values or of their logarithms.
struct SpeckleMoments {
  double variance = 0;
  double skew = 0;   // The third central moment.
  double grain = 0;  // As in kernels/noise/noise.h.
  double level = 0;  // The typical value.
};

// Returns nothing if the band has too few valid blocks, or if its smoothest parts show that the
// others' roughness is not speckle, which is the same everywhere.
std::optional<SpeckleMoments> speckle_moments(std::span<const Planes<float>> patches, int band,
                                              bool of_logarithms);

}  // namespace halotile
