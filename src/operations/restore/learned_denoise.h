// The part of `denoise` that is particular to `--method learned`: its parameters, how the survey
// settles them, and its stages.
#pragma once

#include "src/recipe/operation.h"

namespace halotile {

std::vector<Parameter> learned_parameters();
void settle_learned(Arguments& arguments, Survey& survey);
Stages learned_stages(const Arguments& arguments, const ImageShape& input);

}  // namespace halotile
