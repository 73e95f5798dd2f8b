// Measures how well a PSF explains an image's spectrum. The spectrum is modelled as
//
//     |K|^(2 depth) exp(a(direction) - slope log |w| - w' C w)  +  noise
//
// at the frequency w, where K is the PSF's spectrum. The rest is smooth, and is fitted anew for
// each PSF. So a PSF earns credit only for dips and ridges that the spectrum really has, and pays
// dearly for any dip that the spectrum lacks, which is where deblurring would ring. A Gaussian has
// no dips, and scores the same as no blur. The depth is 1 for an exact PSF. It may be as low as
// kLeastDepth, because a real blur varies across the frame, which makes its dips shallower.
#pragma once

#include <array>

#include "kernels/blind/in_parallel.h"
#include "kernels/blind/spectrum.h"

namespace halotile {

inline constexpr double kLeastDepth = 0.4;
inline constexpr double kSmallestDisk = 1.5;
inline constexpr double kLargestDisk = 32;

inline constexpr std::size_t kMisfitBytes = 5 << 20;  // What misfit_of() allocates.

struct Misfit {
  // The mean of r - log r - 1, where r is the spectrum over the model, split into rings of
  // frequency. This is Whittle's negative log-likelihood, and is zero for a perfect fit.
  std::array<double, 32> rings{};
  double depth = 1;
};
Misfit misfit_of(const Spectrum& spectrum, const Psf& psf);

struct Evidence {
  double gain = 0;  // The misfit that a PSF removes.
  // The gain over the share of the rings that it comes from. A wide blur leaves only the first few
  // above the noise.
  double strength = 0;
  double depth = 1;
};
Evidence evidence_of(const Misfit& with_psf, const Misfit& without);

// Returns the radius of the disk that best explains the spectrum's mean on each ring, whether or
// not it does so well.
double fit_disk(const Spectrum& spectrum, const InParallel& in_parallel);

}  // namespace halotile
