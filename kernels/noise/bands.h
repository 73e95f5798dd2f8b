// What an image's bands tell about each other's noise. They share most of the scene and little of
// the noise, so the noise shows best in the part of a band that the others cannot predict.
#pragma once

#include <vector>

#include "kernels/noise/fit.h"

namespace halotile {

// Returns, for each band, the nearby bands that best predict its fine detail. Allocates
// band_analysis_bytes().
std::vector<std::vector<BandWeight>> predictors_of(std::span<const BandSamples> bands);

// Takes the fits of what the predictors leave, and removes the noise that they brought with them.
void remove_predictors_noise(std::span<const std::vector<BandWeight>> predictors,
                             std::span<NoiseFit> fits);

// Returns the mean correlation between the bands in their flattest blocks.
double noise_correlation(std::span<const BandSamples> bands, const NoiseFit& first,
                         std::byte* scratch);

}  // namespace halotile
