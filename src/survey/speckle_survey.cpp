#include "src/survey/speckle_survey.h"

#include <cmath>

#include "core/bytes.h"
#include "kernels/repair/speckle_fit.h"

namespace halotile {
namespace {

// An optical image's texture can pass for faint speckle. These limits are for the deviation of the
// logarithm of the stored values. Between them, it must lean towards dark as speckle does.
constexpr double kFaintest = 0.13;
constexpr double kUnmistakable = 0.2;
constexpr double kMostDecibels = 120;
constexpr double kCoarsestGrain = 1.3;

std::vector<std::optional<SpeckleMoments>> moments_of_bands(Survey& survey, bool of_logarithms) {
  std::vector<std::optional<SpeckleMoments>> all(survey.shape().bands);
  const std::vector<Planes<float>>& patches = survey.untouched_patches();
  survey.in_parallel(all.size(), 2_MiB, [&](size_t band, std::byte* /*scratch*/) {
    all[band] = speckle_moments(patches, static_cast<int>(band), of_logarithms);
  });
  return all;
}

// Returns what turns the measured quantity into the logarithm of the intensity.
double power_of(RadarValues values) {
  if (values == RadarValues::decibels) return std::log(10) / 10;
  return values == RadarValues::amplitude ? 2 : 1;
}

double looks_as(RadarValues values, const SpeckleMoments& moments) {
  return looks_with_log_variance(moments.variance * std::pow(power_of(values), 2));
}

// The third moment that speckle of the measured variance has.
double skew_as(RadarValues values, const SpeckleMoments& moments) {
  return log_skew_of(looks_as(values, moments)) / std::pow(power_of(values), 3);
}

bool looks_like_speckle(RadarValues values, const SpeckleMoments& moments) {
  const bool in_decibels = values == RadarValues::decibels;
  const double deviation = std::sqrt(moments.variance) * (in_decibels ? power_of(values) : 1);
  const double skew = skew_as(in_decibels ? values : RadarValues::amplitude, moments);
  return moments.grain < kCoarsestGrain &&
         (deviation > kUnmistakable || (deviation > kFaintest && moments.skew < 0.6 * skew));
}

// Speckle makes intensities and amplitudes lean towards bright values, and decibels towards dark.
bool is_in_decibels(Survey& survey) {
  if (!is_float(survey.shape().type)) return false;
  int lead = 0;
  for (const std::optional<SpeckleMoments>& band : moments_of_bands(survey, false)) {
    if (!band) continue;
    lead += std::abs(band->level) < kMostDecibels && (band->level < 0 || band->skew < 0) ? 1 : -1;
  }
  return lead > 0;
}

}  // namespace

RadarValues find_radar_values(Survey& survey) {
  if (is_in_decibels(survey)) return RadarValues::decibels;
  // At one variance, an amplitude has fewer looks than an intensity, and twice the skew. Products
  // in integers hold amplitudes, since intensities would not fit.
  int lead = 0;
  for (const std::optional<SpeckleMoments>& band : moments_of_bands(survey, true)) {
    if (!band) continue;
    const double between =
        -std::sqrt(skew_as(RadarValues::amplitude, *band) * skew_as(RadarValues::intensity, *band));
    const bool is_amplitude = looks_as(RadarValues::amplitude, *band) > 0.7 &&
                              (!is_float(survey.shape().type) || band->skew < 0.9 * between);
    lead += is_amplitude ? 1 : -1;
  }
  return lead > 0 ? RadarValues::amplitude : RadarValues::intensity;
}

SpeckleEstimate estimate_speckle(Survey& survey, RadarValues values) {
  const bool in_decibels = values == RadarValues::decibels;
  // The noise in a photo's black parts is as strong as speckle.
  const bool is_colour_photo = survey.shape().photo && survey.shape().rgb;
  SpeckleEstimate estimate;
  for (const std::optional<SpeckleMoments>& band : moments_of_bands(survey, !in_decibels)) {
    const bool is_speckle = !is_colour_photo && band && looks_like_speckle(values, *band);
    estimate.looks.push_back(is_speckle ? std::max(looks_as(values, *band), kFewestLooks) : 0);
    estimate.grains.push_back(is_speckle ? band->grain : 0);
  }
  return estimate;
}

}  // namespace halotile
