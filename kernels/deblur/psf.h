// A point-spread function: the picture that a blur makes of one bright pixel.
#pragma once

#include <utility>
#include <vector>

#include "core/rect.h"

namespace halotile {

inline constexpr int64_t kMaxPsfSide = 511;

// Blurring is true convolution with the PSF. Its centre is element (rows / 2, columns / 2).
struct Psf {
  Size size;
  std::vector<float> taps;  // Row by row. They sum to one.

  // Returns the centre of mass as (x, y), in pixels from the PSF's centre.
  std::pair<double, double> centre() const;

  // Returns the RMS distance from the PSF's centre of mass, in pixels.
  double width() const;

  // Returns the width in pixels of the PSF's faint rim, where it lies between a tenth and a
  // two-hundredth of its peak.
  double skirt() const;

  // Makes a PSF by scaling `values` to sum to one. Their sum must not be zero.
  static Psf normalised(Size size, const std::vector<double>& values);
};

// Angles are in degrees, anticlockwise from the x axis as the image is shown.

// Returns a Gaussian that is truncated at four standard deviations, as in the `blur` operation.
Psf gaussian_psf(double along, double across, double degrees);
Psf box_psf(int64_t side);
Psf disk_psf(double radius);
Psf motion_psf(double length, double degrees);

}  // namespace halotile
