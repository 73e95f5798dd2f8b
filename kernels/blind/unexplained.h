// Measures the power at frequencies that a PSF would have suppressed. Deblurring amplifies those
// frequencies the most, so their content must be treated as noise. It may be JPEG artefacts, which
// do not show in flat areas, or real detail in an image that is sharper than the PSF implies. Risk
// estimates detect neither.
#pragma once

#include <optional>

#include "kernels/blind/spectrum.h"
#include "kernels/deblur/psf.h"

namespace halotile {

// Returns the ratio of the unexplained content to the spectrum's noise, as standard deviations. The
// result is at least one.
double unexplained_noise(const Spectrum& spectrum, const Psf& psf);

// Compares the spectrum's noise with the power at frequencies where the PSF leaves little else.
struct NoiseFloor {
  // The ratio of that power to the noise, as standard deviations: the median over the frequencies,
  // and the two values between which most lie.
  double low = 1;
  double typical = 1;
  double high = 1;

  double unevenness() const { return high / low; }
};

// Returns nothing if there are too few such frequencies.
std::optional<NoiseFloor> noise_floor(const Spectrum& spectrum, const Psf& psf);

}  // namespace halotile
