// Estimates a Gaussian blur. Where the spectrum stands clear of the noise, its logarithm is fitted
// by
//
//     a(direction) - slope log |w| - w' C w
//
// at the frequency w. The first two terms are the scene's, and C is the blur's covariance. Neither
// the contrast nor the directions of the scene's edges enter it.
#pragma once

#include "kernels/blind/spectrum.h"

namespace halotile {

// The blur beyond that of an image which is as sharp as pixels allow. It leans low, since a PSF
// that is too wide does far more harm than one that is too narrow.
struct GaussianFit {
  double along = 0;  // Deviations in pixels. Both are zero if the image is sharp.
  double across = 0;
  double degrees = 0;
  bool sure = false;
};

GaussianFit fit_gaussian(const Spectrum& spectrum);

}  // namespace halotile
