// Tells stripes from the scene, in the steps between one band's lines.
#pragma once

#include <span>
#include <vector>

#include "kernels/repair/line_steps.h"

namespace halotile {

// A line's pixels are too bright by `offsets[line] + gains[line] * value`.
struct Stripes {
  std::vector<double> offsets;
  std::vector<double> gains;
  double level = 0;     // The band's typical value.
  double strength = 0;  // The RMS error there, as a share of the band's deviation. Zero if none.
  double deviation = 0;
};

Stripes fit_stripes(std::span<const LineStep> steps);

}  // namespace halotile
