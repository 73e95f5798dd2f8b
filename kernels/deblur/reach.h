// Estimates the effective reach of deblurring, which has no exact limit.
#pragma once

#include "kernels/deblur/deblur.h"

namespace halotile {

// Returns the halo, in pixels, that keeps a tiled result within 0.2% of the range of the one-tile
// result. It is not a fixed multiple of the PSF's size: sharp dips in the PSF's spectrum and small
// weights both lengthen it.
int64_t deblur_reach(const Psf& psf, const DeblurMethod& method, std::span<const DeblurBand> bands);

}  // namespace halotile
