#include "src/survey/noise_survey.h"

#include <cmath>

#include "core/error.h"
#include "kernels/noise/bands.h"
#include "kernels/noise/bold_fit.h"

namespace halotile {
namespace {

// Up to this many bands may share their noise, as those of a demosaicked photo do. A weaker
// correlation than kLeastCorrelation is more likely faint texture.
constexpr int kMostSharing = 4;
constexpr double kLeastCorrelation = 0.3;

std::vector<BandSamples> all_samples(Survey& survey) {
  std::vector<BandSamples> samples(survey.shape().bands);
  for (int band = 0; band < std::ssize(samples); ++band) samples[band] = samples_of(survey, band);
  return samples;
}

std::optional<double> grain_of(const NoiseQuestion& question, size_t band) {
  return question.grains.empty() ? std::nullopt : std::optional(question.grains[band]);
}

// `predictors` is empty, or has an entry for each band.
std::vector<NoiseFit> fit_bands(Survey& survey, const NoiseQuestion& question,
                                const std::vector<std::vector<BandWeight>>& predictors) {
  std::vector<BandSamples> samples = all_samples(survey);
  std::vector<NoiseFit> fits(samples.size());
  survey.in_parallel(fits.size(), kBlockAnalysisBytes, [&](size_t band, std::byte* scratch) {
    if (!predictors.empty()) samples[band].predictors = predictors[band];
    fits[band] = fit_noise({samples[band], grain_of(question, band), scratch});
  });
  return fits;
}

// What is left of a band that the others predict badly is its own texture, which can look like
// coarse noise. If most bands have white noise, a band keeps its grain only if it also shows that
// by itself.
void doubt_lone_grain(Survey& survey, const std::vector<std::vector<BandWeight>>& predictors,
                      std::vector<NoiseFit>& fits) {
  std::vector<int> coarse;
  for (int band = 0; band < std::ssize(fits); ++band) {
    if (fits[band].noise.grain > 0) coarse.push_back(band);
  }
  if (coarse.empty() || 2 * coarse.size() >= fits.size()) return;
  std::vector<BandSamples> samples = all_samples(survey);
  survey.in_parallel(coarse.size(), kBlockAnalysisBytes, [&](size_t index, std::byte* scratch) {
    BandSamples& band = samples[coarse[index]];
    if (fit_noise({band, {}, scratch}).noise.grain > 0) return;
    band.predictors = predictors[coarse[index]];
    fits[coarse[index]] = fit_noise({band, 0.0, scratch});
  });
}

std::vector<double> each(const std::vector<NoiseFit>& fits, double Noise::* member) {
  std::vector<double> values;
  values.reserve(fits.size());
  for (const NoiseFit& fit : fits) values.push_back(fit.noise.*member);
  return values;
}

// Chooses `shot` and `brightness`. A user who gives the level or the growth describes the sensor,
// and that is not mixed with an estimate of the other.
void settle_growth(Arguments& arguments, const std::vector<NoiseFit>& fits,
                   const ImageShape& shape) {
  if (arguments.has("brightness") && !arguments.has("shot")) {
    throw UsageError("{}: --brightness has a meaning only with --shot", arguments.operation());
  }
  if (arguments.has("noise") || arguments.has("shot")) {
    for (const char* name : {"noise", "shot", "brightness"}) arguments.choose(name, 0);
    return;
  }
  std::vector<double> brightness(fits.size());
  for (int band = 0; band < shape.bands; ++band) {
    const Noise& noise = fits[band].noise;
    if (noise.shot == 0) continue;
    // Three digits would be too few for a faint signal on a large offset.
    const double step = std::pow(10, std::floor(std::log10(noise.level)) - 1);
    const double value = noise.brightness + shape.origin(band);
    brightness[band] = step < 1 ? std::round(value * std::round(1 / step)) / std::round(1 / step)
                                : std::round(value / step) * step;
    brightness[band] = std::clamp(brightness[band], -kLargestValue, kLargestValue);
  }
  if (std::ranges::count(brightness, 0) == shape.bands) brightness.resize(1);
  arguments.choose("shot", each(fits, &Noise::shot));
  arguments.choose("brightness", Value(brightness));
}

}  // namespace

Parameter noise_parameter() {
  return {.name = "noise",
          .help = "The standard deviation of the noise, from which the strength is chosen",
          .kind = Parameter::Kind::per_band,
          .highest = kLargestValue,
          .default_text = kAuto,
          .unit = "pixel values"};
}

Parameter grain_parameter() {
  return {.name = "grain",
          .help =
              "How coarse the noise is, as the sigma of a Gaussian that has smoothed it; 0 is "
              "white noise",
          .kind = Parameter::Kind::per_band,
          .highest = kMaxGrain,
          .default_text = kAuto,
          .unit = "pixels"};
}

Parameter correlation_parameter() {
  return {.name = "correlation",
          .help = "The correlation of the noise between bands",
          .highest = 1,
          .default_text = kAuto,
          .only_with = {{"joint", {"yes", kAuto}}}};
}

BandSamples samples_of(Survey& survey, int band) {
  const Spread& spread = survey.spreads()[band];
  return {survey.patches(), band, spread.least, spread.most};
}

NoiseFit fit_band(Survey& survey, int band) {
  const BandSamples samples = samples_of(survey, band);
  NoiseFit fit;
  survey.with_scratch(kBlockAnalysisBytes,
                      [&](std::byte* scratch) { fit = fit_noise({samples, {}, scratch}); });
  return fit;
}

NoiseEstimate estimate_noise_boldly(Survey& survey, const NoiseQuestion& question) {
  const std::vector<BandSamples> samples = all_samples(survey);
  std::vector<BoldFit> fits(samples.size());
  survey.in_parallel(fits.size(), kBlockAnalysisBytes, [&](size_t band, std::byte* scratch) {
    fits[band] = fit_noise_boldly({samples[band], grain_of(question, band), scratch},
                                  question.wants_correlation);
  });
  NoiseEstimate estimate;
  for (const BoldFit& fit : fits) {
    estimate.fits.push_back({fit.noise});
    estimate.correlation += fit.correlation / static_cast<double>(fits.size());
  }
  estimate.correlation = std::clamp(estimate.correlation, 0.0, 0.99);
  return estimate;
}

NoiseEstimate estimate_noise(Survey& survey, const NoiseQuestion& question) {
  const std::vector<BandSamples> samples = all_samples(survey);
  const int bands = survey.shape().bands;
  NoiseEstimate alone;
  if (bands <= kMostSharing) {
    alone.fits = fit_bands(survey, question, {});
    if (bands == 1) return alone;
    if (2 * std::ranges::count(alone.fits, true, &NoiseFit::is_certain) > bands) {
      survey.with_scratch(kBlockAnalysisBytes, [&](std::byte* scratch) {
        alone.correlation = std::min(noise_correlation(samples, alone.fits[0], scratch), 0.99);
      });
      if (alone.correlation >= kLeastCorrelation) return alone;
    }
  }
  std::vector<std::vector<BandWeight>> predictors(bands);
  survey.with_scratch(band_analysis_bytes(bands),
                      [&](std::byte* /*scratch*/) { predictors = predictors_of(samples); });
  std::vector<NoiseFit> fits = fit_bands(survey, question, predictors);
  if (question.grains.empty()) doubt_lone_grain(survey, predictors, fits);
  remove_predictors_noise(predictors, fits);
  for (size_t band = 0; band < alone.fits.size(); ++band) {
    const NoiseFit& own = alone.fits[band];
    const bool is_alike = std::abs(own.noise.grain - fits[band].noise.grain) < 0.1;
    if (own.is_certain && is_alike && own.noise.level < fits[band].noise.level) fits[band] = own;
  }
  return {fits};
}

void settle_noise(Arguments& arguments, Survey& survey, NoiseEstimator estimator) {
  const int bands = survey.shape().bands;
  const bool wants_correlation =
      arguments.is_auto("correlation") && (arguments.flag("joint") || arguments.is_auto("joint"));
  NoiseEstimate estimate{std::vector<NoiseFit>(bands)};
  if (arguments.is_auto("noise") || arguments.is_auto("grain") || wants_correlation) {
    const std::vector<double> grains =
        arguments.has("grain") ? arguments.per_band("grain", bands) : std::vector<double>{};
    estimate = estimator(survey, {grains, wants_correlation});
  }
  const auto& [fits, correlation] = estimate;
  if (arguments.values().contains("shot")) settle_growth(arguments, fits, survey.shape());
  arguments.choose("noise", each(fits, &Noise::level));
  arguments.choose("grain", each(fits, &Noise::grain));
  if (wants_correlation) arguments.choose("correlation", std::round(100 * correlation) / 100);
}

std::vector<Noise> noise_in(const Arguments& arguments, const ImageShape& shape) {
  const auto values = [&](const char* name) {
    return arguments.has(name) ? arguments.per_band(name, shape.bands)
                               : std::vector<double>(shape.bands);
  };
  const std::vector<double> levels = values("noise");
  const std::vector<double> grains = values("grain");
  const std::vector<double> shots = values("shot");
  const std::vector<double> brightness = values("brightness");
  std::vector<Noise> noise;
  for (int band = 0; band < shape.bands; ++band) {
    const double own = shots[band] != 0 ? brightness[band] - shape.origin(band) : 0;
    noise.push_back({levels[band], grains[band], shots[band], own});
  }
  return noise;
}

double correlation_in(const Arguments& arguments) {
  return arguments.has("correlation") ? arguments.number("correlation") : 0;
}

}  // namespace halotile
