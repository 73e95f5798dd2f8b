// What the spectrum across the lines says about stripes.
#pragma once

#include <vector>

namespace halotile {

// Takes the periodic part out of the steps between lines, and returns it for each line. `variance`
// is that of a step's error.
std::vector<double> take_banding(std::vector<double>& steps, double variance);

// Detectors err independently, so stripes have a flat spectrum. Where the estimated ones have more
// at low frequencies, that is the scene, and this takes it out.
void flatten_spectrum(std::vector<double>& stripes);

}  // namespace halotile
