// Declares and estimates the parameters that describe an image's noise, which `denoise` and
// `deblur` share.
#pragma once

#include <vector>

#include "kernels/noise/fit.h"
#include "src/recipe/arguments.h"
#include "src/recipe/parameter.h"
#include "src/survey/survey.h"

namespace halotile {

Parameter noise_parameter();
Parameter grain_parameter();
Parameter correlation_parameter();

BandSamples samples_of(Survey& survey, int band);
NoiseFit fit_band(Survey& survey, int band);

struct NoiseEstimate {
  std::vector<NoiseFit> fits;
  double correlation = 0;
};

struct NoiseQuestion {
  std::vector<double> grains;  // Each band's grain, or empty if that is unknown.
  bool wants_correlation = false;
};

// Where noise and texture look alike, the first errs low and the second high. See
// kernels/noise/bold_fit.h.
NoiseEstimate estimate_noise(Survey& survey, const NoiseQuestion& question);
NoiseEstimate estimate_noise_boldly(Survey& survey, const NoiseQuestion& question);

// Estimates whichever of `noise`, `grain`, `correlation`, `shot` and `brightness` the step has, and
// leaves automatic.
using NoiseEstimator = NoiseEstimate (*)(Survey&, const NoiseQuestion&);
void settle_noise(Arguments& arguments, Survey& survey, NoiseEstimator estimator);

// These two functions read the parameters, which must already be settled.
std::vector<Noise> noise_in(const Arguments& arguments, const ImageShape& shape);
double correlation_in(const Arguments& arguments);

}  // namespace halotile
