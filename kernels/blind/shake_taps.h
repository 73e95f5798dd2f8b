// The steps of estimating a shake that work on the PSF alone. Every PSF here has odd sides.
#pragma once

#include "kernels/blind/cartoon.h"

namespace halotile {

// Returns the PSF that best meets the equations, starting from `psf`. It has no negative tap, and
// none that is faint or stands apart.
Psf solve_for_psf(PsfEquations equations, const Psf& psf);

// Returns the PSF enlarged by `factor` around its centre of mass, with `margin` zeros on each side,
// and at most `largest_side` pixels wide and high.
Psf enlarged_psf(const Psf& psf, double factor, int64_t margin, int64_t largest_side);

// Returns the PSF with its centre of mass on its middle tap, and without empty outer rows and
// columns. It moves by whole pixels, which loses no sharpness.
Psf centred_psf(const Psf& psf);

}  // namespace halotile
