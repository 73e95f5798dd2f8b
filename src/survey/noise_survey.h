// Declares and estimates the parameters that describe an image's noise, which `denoise` and
// `deblur` share.
#pragma once

#include <vector>

#include "kernels/noise/fit.h"
#include "src/recipe/arguments.h"
#include "src/recipe/parameter.h"
#include "src/survey/survey.h"

namespace halotile {

// Which way an estimate leans where noise and texture look alike. See kernels/noise/bold_fit.h.
enum class Erring : std::uint8_t { low, high };

Parameter noise_parameter();
Parameter grain_parameter();
Parameter correlation_parameter();

// Fits each band's noise. `grains` and `predictors` are empty, or have an entry for each band.
std::vector<NoiseFit> fit_bands(Survey& survey, const std::vector<double>& grains,
                                const std::vector<std::vector<BandWeight>>& predictors);

// Estimates whichever of `noise`, `grain`, `correlation`, `shot` and `brightness` the step has, and
// leaves automatic.
void settle_noise(Arguments& arguments, Survey& survey, Erring erring);

// These two functions read the parameters, which must already be settled.
std::vector<Noise> noise_in(const Arguments& arguments, const ImageShape& shape);
double correlation_in(const Arguments& arguments);

}  // namespace halotile
