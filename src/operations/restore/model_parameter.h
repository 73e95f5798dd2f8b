// The parameter by which a record and a fingerprint name a network's weights.
#pragma once

#include "kernels/network/weights.h"
#include "src/recipe/arguments.h"
#include "src/recipe/parameter.h"
#include "src/survey/survey.h"

namespace halotile {

Parameter model_parameter(Network network, const std::optional<Parameter::Condition>& only_with);

// Warns if the step names other weights than those that it will use.
void check_model(const Arguments& arguments, Survey& survey, const std::string& operation);

}  // namespace halotile
