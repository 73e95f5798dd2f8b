// The photo network's first look at an image, which tells its second how noisy the photo is.
#pragma once

#include "src/survey/noise_survey.h"

namespace halotile {

// Returns whether the image's three bands are likely to come from a camera, after its processing.
bool is_colour_photo(const ImageShape& shape);

// Returns the typical noise of a photo, in pixel values.
double typical_photo_noise(Survey& survey, double white);

// Estimates a colour photo's noise for the methods that know nothing of cameras. The estimate is
// bold if the network sees such noise too.
NoiseEstimate estimate_photo_noise(Survey& survey, const NoiseQuestion& question);

}  // namespace halotile
