// Chooses deblur's automatic values.
#pragma once

#include "kernels/deblur/deblur.h"
#include "src/recipe/arguments.h"
#include "src/recipe/parameter.h"
#include "src/survey/survey.h"

namespace halotile {

inline bool is_learned(const Arguments& arguments) { return arguments.text("prior") == "learned"; }

void settle_deblur(Arguments& arguments, Survey& survey);

// Returns the method that the settled arguments describe, except that it is always TV by ADMM, with
// its default number of iterations.
DeblurMethod usual_method(const Arguments& arguments, const ImageShape& shape);

}  // namespace halotile
