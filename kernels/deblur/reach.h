// How far deblurring looks to any effect.
#pragma once

#include "kernels/deblur/deblur.h"

namespace halotile {

// The halo with which tiles stay within 0.2% of the range of the one-tile result. It is no fixed
// multiple of the PSF: sharp dips in the PSF's spectrum and small weights both make it longer.
int64_t deblur_reach(const Psf& psf, Fidelity fidelity, const DeblurBand& band);

}  // namespace halotile
