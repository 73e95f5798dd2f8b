// Chooses the windows of an image that best show a shake, and estimates it from them.
#pragma once

#include <vector>

#include "kernels/deblur/psf.h"
#include "src/survey/survey.h"

namespace halotile {

// Returns the most that estimate_shakes() allocates on one thread.
size_t shake_survey_bytes(Size image);

// Returns several estimates, which may all be wrong. `bands` are averaged into one picture.
std::vector<Psf> estimate_shakes(Survey& survey, const std::vector<int>& bands, double saturation);

}  // namespace halotile
