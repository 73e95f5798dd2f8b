// Adds noise of a known kind to an image.
#pragma once

#include "tests/support/images.h"

namespace halotile::test {

// Gives each of `bands` Gaussian noise of that level and grain, of which `shared` of the variance
// is common to all. If `clean` has fewer bands, they are repeated.
Image with_noise(const Image& clean, int bands, double level, double grain, double shared = 0);

// Counts photons, each of which is worth `photon`.
Image with_shot_noise(const Image& clean, double photon);

}  // namespace halotile::test
