// Parses the value of --psf: a named shape with its sizes, a matrix, or a text or image file that
// holds a matrix.
#pragma once

#include <string>

#include <memory>
#include "kernels/deblur/psf.h"
#include "src/recipe/arguments.h"
#include "src/recipe/matrix_parameter.h"
#include "src/survey/blur_choice.h"

namespace halotile {

inline constexpr const char* kPsfForms =
    "gaussian:SIGMA, box:SIDE, disk:RADIUS, motion:LENGTH,DEGREES, disk:auto, motion:auto, "
    "shake:auto, or a file";

// Returns the kind of blur that a value such as "disk:auto" asks the survey to find.
std::optional<BlurKind> kind_to_estimate(const std::string& text);

// Parses a PSF. Throws a UsageError that begins with `context` if `text` is invalid.
Value::Object parse_psf(const std::string& text, const std::string& context);

std::optional<double> size_of_psf(const Value::Object& psf);
std::string abridge_estimated_psf(const Value::Object& psf);

// These functions require a fully specified PSF, not one that is left to the survey.
Psf make_psf(const std::string& text);
std::shared_ptr<const Psf> psf_in(const Arguments& arguments);
Matrix psf_as_matrix(const Arguments& arguments);

}  // namespace halotile
