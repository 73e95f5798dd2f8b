// The photo network's first look at an image, which tells its second how noisy the photo is.
#pragma once

#include "src/survey/survey.h"

namespace halotile {

// Returns whether the image's three bands are likely to come from a camera, after its processing.
bool is_colour_photo(const ImageShape& shape);

// Returns the typical noise of a photo, in pixel values.
double typical_photo_noise(Survey& survey, double white);

}  // namespace halotile
