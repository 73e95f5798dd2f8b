// The value of --psf: a name with its sizes, a matrix, or a file that holds one as text or pixels.
#pragma once

#include <string>

#include "kernels/deblur/psf.h"

namespace halotile {

inline constexpr const char* kPsfForms =
    "gaussian:SIGMA, box:SIDE, disk:RADIUS, motion:LENGTH,DEGREES, motion:auto, or a file";

inline constexpr const char* kAutoMotion = "motion:auto";

// The same PSF in words that need no file. Throws a UsageError that begins with `context`.
std::string inline_psf(const std::string& text, const std::string& context);

// From a result of inline_psf() that leaves nothing to estimate.
Psf make_psf(const std::string& text);

}  // namespace halotile
