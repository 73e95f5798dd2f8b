// Decides which of the denoising networks suits an image.
#pragma once

#include "src/survey/survey.h"

namespace halotile {

struct PhotoNoise {
  double white;  // The pixel value of white.
  double level;  // See typical_photo_noise().
};

// Returns what the photo network needs to know, or nothing if the measured network suits better.
std::optional<PhotoNoise> noise_as_photo(Survey& survey);

// Returns the likely pixel value of white.
double white_of(Survey& survey);

}  // namespace halotile
