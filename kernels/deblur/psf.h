// A point-spread function: the picture that a blur makes of one bright pixel.
#pragma once

#include <vector>

#include "core/rect.h"

namespace halotile {

inline constexpr int64_t kMaxPsfSide = 511;

// Blurring is true convolution with it. Its centre is element (rows / 2, columns / 2).
struct Psf {
  Size size;
  std::vector<float> taps;  // Row by row. They sum to one.

  // The root of its mean squared distance from its centre of mass.
  double width() const;

  // How wide its faint rim is, between a tenth and a two-hundredth of its peak.
  double skirt() const;

  // From values whose sum is not zero.
  static Psf normalised(Size size, const std::vector<double>& values);
};

// Angles are in degrees, anticlockwise from the x axis as the image is shown.

// Cut off at four deviations, as `blur` is.
Psf gaussian_psf(double along, double across, double degrees);
Psf box_psf(int64_t side);
Psf disk_psf(double radius);
Psf motion_psf(double length, double degrees);

}  // namespace halotile
