// Measures how each line of pixels differs from the next. A line is a column or a row, whichever
// the stripes follow.
#pragma once

#include <array>
#include <span>

namespace halotile {

// The next line is brighter by `offset + slope * (value - level)`.
struct LineStep {
  double level = 0;   // The mean of both lines,
  double spread = 0;  // and their variance about it.
  double offset = 0;
  double slope = 0;
  // Two estimates of the covariance of offset and slope, as (offset, both, slope). The first is
  // from how the line's parts disagree. The second holds up to a factor, which `misfit` estimates.
  std::array<double, 3> scatter{};
  std::array<double, 3> precision{};
  double misfit = 0;
  bool is_known = false;
};

// Takes the two lines' pixels side by side. An invalid or clipped pixel is NaN. Stripes do not
// change a line's own roughness, so its smooth stretches count the most.
LineStep measure_step(std::span<const float> line, std::span<const float> next);

}  // namespace halotile
