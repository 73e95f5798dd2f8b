// Finds what a PSF cannot have let through. Deblurring amplifies those frequencies the most, so
// whatever is in them must be treated as noise: a JPEG's errors, which flat ground does not show,
// or the real detail of an image that is sharper than the PSF. Risk estimates see neither.
#pragma once

#include "kernels/blind/spectrum.h"
#include "kernels/deblur/psf.h"

namespace halotile {

// How many times stronger than the spectrum's noise that is, in level. It is at least one.
double unexplained_noise(const Spectrum& spectrum, const Psf& psf);

}  // namespace halotile
