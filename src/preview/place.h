// Finds a part of an image that is worth looking at: valid, and with detail throughout.
#pragma once

#include "src/survey/survey.h"

namespace halotile {

// The best few windows of `size` that the survey's patches suggest, the best first.
std::vector<Rect> likely_places(Survey& survey, int band, Size size);

// Of `part` of a plane. Noise counts for little, and invalid pixels weigh heavily against it.
double interest_of(const Plane<const float>& plane, const Rect& part);

}  // namespace halotile
