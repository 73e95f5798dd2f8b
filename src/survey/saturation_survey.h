// Finds the value at which a sensor clipped, which is often far below the largest that its file can
// hold.
#pragma once

#include <optional>

#include "src/survey/survey.h"

namespace halotile {

// Returns the samples' largest value, if far more pixels have it than have the values just below.
std::optional<double> find_saturation(Survey& survey);

}  // namespace halotile
