// The `denoise` operation: a network, total variation or a sliding DCT. By default, its strength is
// chosen from the image's noise.
#include "core/error.h"
#include "src/operations/restore/denoise_stages.h"
#include "src/operations/restore/learned_denoise.h"
#include "src/recipe/operation.h"
#include "src/survey/noise_survey.h"
#include "src/survey/photo_survey.h"
#include "src/survey/trials.h"

namespace halotile {
namespace {

constexpr Windows kWindows{.count = 16, .side = 128};

// The ratio of epsilon to the weight for the descent solver. A smaller ratio is closer to exact TV,
// but needs more steps.
constexpr double kEpsilonOverWeight = 0.1;

// A strength below this fraction of the range has almost no effect.
constexpr double kImperceptible = 1e-3;

bool uses_dct(const Arguments& arguments) { return arguments.text("method") == "dct"; }
bool is_learned(const Arguments& arguments) { return arguments.text("method") == "learned"; }

// Returns the parameter that says, in pixel values, how much is removed.
std::string amount(const Arguments& arguments) {
  return arguments.text("method") == "tv" ? "weight" : "noise";
}

std::vector<double> scaled(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

// Returns each band's weight, as the band's noise level times the factor that minimises the risk
// estimate. Bands that are restored together share the factor.
std::vector<double> choose_weights(const Arguments& arguments, Survey& survey) {
  const int bands = survey.shape().bands;
  const int together = arguments.flag("joint") ? bands : 1;
  std::vector<double> weights = arguments.per_band("noise", bands);
  std::vector<Trial> trials;
  for (int band = 0; band < bands; band += together) {
    const std::vector<double> levels(weights.begin() + band, weights.begin() + band + together);
    trials.push_back({band,
                      together,
                      {.start = 0.6, .lowest = 0.02, .highest = 10, .factor = 1.6},
                      [levels](double factor) {
                        return std::make_shared<TvStage>(scaled(levels, factor),
                                                         DualIterations::accelerated(50), true,
                                                         std::vector<double>{});
                      }});
  }
  const std::vector<Finding> factors = least_risk(
      survey, kWindows, trials, noise_in(arguments, survey.shape()), correlation_in(arguments));
  for (int band = 0; band < bands; ++band) weights[band] *= factors[band / together].strength;
  return weights;
}

void warn_if_imperceptible(const Arguments& arguments, Survey& survey) {
  const std::vector<double> chosen = arguments.per_band(amount(arguments), survey.shape().bands);
  double range = 0;
  for (size_t band = 0; band < chosen.size(); ++band) {
    if (chosen[band] > kImperceptible * survey.spreads()[band].range) return;
    range = std::max(range, survey.spreads()[band].range);
  }
  const bool is_photo = arguments.has("network") && arguments.text("network") == "photo";
  survey.warn(
      {"no-noise",
       "denoise found next to no noise, and changes little; to smooth all the same, try --{} {}",
       is_photo ? "strength" : amount(arguments), is_photo ? 2 : rounded(range / 64)});
}

void settle_denoise(Arguments& arguments, Survey& survey) {
  const bool automatic =
      arguments.is_auto(amount(arguments)) && arguments.is_auto("noise") && !arguments.has("shot");
  if (is_learned(arguments)) {
    settle_learned(arguments, survey);
    if (automatic && arguments.number("strength") == 1) warn_if_imperceptible(arguments, survey);
    return;
  }
  const int bands = survey.shape().bands;
  const bool dct = uses_dct(arguments);
  arguments.choose("joint", dct && survey.shape().rgb && bands <= 4);
  if (dct && arguments.flag("joint") && bands > kMaxDctBands) {
    throw UsageError("denoise: --method dct --joint takes up to {} bands, and the image has {}",
                     kMaxDctBands, bands);
  }
  if (dct || arguments.is_auto("weight")) {
    settle_noise(arguments, survey, is_colour_photo(survey.shape()) ? Erring::high : Erring::low);
  }
  if (arguments.is_auto("weight")) arguments.choose("weight", choose_weights(arguments, survey));
  if (automatic) warn_if_imperceptible(arguments, survey);
  if (dct) return;

  arguments.choose("iterations", arguments.text("solver") == "fgp" ? 50 : 150);
  arguments.choose("epsilon", scaled(arguments.numbers("weight"), kEpsilonOverWeight));
}

Stages denoise_stages(const Arguments& arguments, const ImageShape& input) {
  if (is_learned(arguments)) return learned_stages(arguments, input);
  const bool joint = arguments.flag("joint");
  if (uses_dct(arguments)) {
    return {
        std::make_shared<DctStage>(noise_in(arguments, input), joint, correlation_in(arguments))};
  }
  const std::vector<double> weights = arguments.per_band("weight", input.bands);
  const int iterations = arguments.integer("iterations");
  return {std::make_shared<TvStage>(
      weights,
      arguments.text("solver") == "fgp" ? DualIterations::accelerated(iterations)
                                        : DualIterations::plain(iterations),
      joint,
      arguments.has("epsilon") ? arguments.per_band("epsilon", input.bands)
                               : std::vector<double>{})};
}

}  // namespace

Operation denoise_operation() {
  using Kind = Parameter::Kind;
  const Parameter::Condition with_tv{"method", {"tv"}};
  Operation operation{
      .name = "denoise",
      .summary = "Remove noise and keep edges",
      .example = "--weight 15",
      .parameters =
          {{.name = "method",
            .help = "A small neural network, total variation, or a sliding DCT; an option that "
                    "only tv has selects tv",
            .kind = Kind::choice,
            .choices = {"learned", "tv", "dct"},
            .default_text = "learned",
            .implied = "tv"},
           {.name = "weight",
            .help = "How strongly to smooth",
            .kind = Kind::per_band,
            .highest = kLargestValue,
            .default_text = kAuto,
            .unit = "pixel values",
            .only_with = with_tv},
           noise_parameter(),
           grain_parameter(),
           {.name = "joint",
            .help = "Denoise the bands together; auto does so for related bands with learned, and "
                    "for RGB with dct",
            .kind = Kind::flag,
            .default_text = kAuto},
           correlation_parameter(),
           {.name = "solver",
            .help = "The optimisation method: fast gradient projection, plain dual projection, or "
                    "gradient descent",
            .kind = Kind::choice,
            .choices = {"fgp", "dual", "descent"},
            .default_text = "fgp",
            .only_with = with_tv},
           {.name = "iterations",
            .help = "The solver's iterations; auto is 50 for fgp and 150 for the others",
            .kind = Kind::integer,
            .lowest = 1,
            .highest = 10000,
            .default_text = kAuto,
            .only_with = with_tv},
           {.name = "epsilon",
            .help = "Gradients below this size are smoothed and not flattened; auto is a tenth of "
                    "the weight",
            .kind = Kind::per_band,
            .highest = kLargestValue,
            .default_text = kAuto,
            .unit = "pixel values",
            .only_with = {{"solver", {"descent"}}}}},
      .settle = settle_denoise,
      .make_stages = denoise_stages,
      .strength =
          [](const Arguments& arguments) {
            if (is_learned(arguments)) return Strength{"strength", true};
            return Strength{amount(arguments), arguments.flag("joint")};
          },
      .variant =
          [](const Arguments& arguments) { return is_learned(arguments) ? "-learned" : ""; }};
  std::ranges::copy(learned_parameters(), std::back_inserter(operation.parameters));
  return operation;
}

}  // namespace halotile
