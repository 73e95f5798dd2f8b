// Computes Hu's seven moment invariants of an image, or of a recipe's result.
#pragma once

#include <array>
#include <string>

#include "core/warning.h"
#include "src/job/options.h"
#include "src/job/summary.h"

namespace halotile {

using Invariants = std::array<double, 7>;

struct Measurement {
  Invariants hu{};
  Recipe recipe;  // The recipe, with its automatic values chosen.
  Warnings warnings;
};

// Applies the recipe, which may be empty, and measures the result. Colour is converted to luma, and
// invalid pixels count as zero.
Measurement measure_moments(const Recipe& recipe, const std::string& input, const Options& options);

// Returns how unlike two images are, as docs/features.md defines it. It has no jump where an
// invariant changes its sign.
double distance(const Invariants& a, const Invariants& b);

}  // namespace halotile
