// A second opinion on a Gaussian blur, from the steepest edges. Smoothing a step of blur b by s
// leaves a slope in proportion to 1 / sqrt(b^2 + s^2), so the ratio of the slopes at two scales
// gives b whatever the contrast. A regular texture, which misleads the spectrum, does not mislead
// this.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "kernels/blind/spectrum.h"

namespace halotile {

class EdgeFit {
 public:
  // For a blur of about `expected` pixels.
  explicit EdgeFit(double expected);

  std::size_t scratch_bytes() const;
  void add(const SpectrumWindow& window, std::byte* scratch);
  void add(const EdgeFit& other);

  // The widest blur that the edges allow.
  double widest_blur() const;

 private:
  double scale_;
  std::array<std::vector<float>, 2> taps_;
  std::array<std::vector<float>, 2> steepest_;  // The squared slopes of each window's top 1%.
  int64_t pixels_ = 0;
};

}  // namespace halotile
