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

void settle_classic_noise(Arguments& arguments, Survey& survey) {
  settle_noise(arguments, survey,
               is_colour_photo(survey.shape()) ? estimate_photo_noise : estimate_noise);
}

void settle_tv(Arguments& arguments, Survey& survey) {
  arguments.choose("joint", false);
  if (arguments.is_auto("weight")) {
    settle_classic_noise(arguments, survey);
    arguments.choose("weight", choose_weights(arguments, survey));
  }
  arguments.choose("iterations", arguments.text("solver") == "fgp" ? 50 : 150);
  arguments.choose("epsilon", scaled(arguments.numbers("weight"), kEpsilonOverWeight));
}

Stages tv_stages(const Arguments& arguments, const ImageShape& input) {
  const int iterations = arguments.integer("iterations");
  return {std::make_shared<TvStage>(
      arguments.per_band("weight", input.bands),
      arguments.text("solver") == "fgp" ? DualIterations::accelerated(iterations)
                                        : DualIterations::plain(iterations),
      arguments.flag("joint"),
      arguments.has("epsilon") ? arguments.per_band("epsilon", input.bands)
                               : std::vector<double>{})};
}

void settle_dct(Arguments& arguments, Survey& survey) {
  const int bands = survey.shape().bands;
  arguments.choose("joint", survey.shape().rgb && bands <= 4);
  if (arguments.flag("joint") && bands > kMaxDctBands) {
    throw UsageError("denoise: --method dct --joint takes up to {} bands, and the image has {}",
                     kMaxDctBands, bands);
  }
  settle_classic_noise(arguments, survey);
}

Stages dct_stages(const Arguments& arguments, const ImageShape& input) {
  return {std::make_shared<DctStage>(noise_in(arguments, input), arguments.flag("joint"),
                                     correlation_in(arguments))};
}

struct DenoiseMethod {
  const char* name;
  const char* amount;  // The parameter that says, in pixel values, how much is removed.
  const char* dial;    // The parameter that `tune` varies.
  const char* variant;
  void (*settle)(Arguments&, Survey&);
  Stages (*make_stages)(const Arguments&, const ImageShape&);
};

const DenoiseMethod& method_of(const Arguments& arguments) {
  static constexpr auto kMethods = std::to_array<DenoiseMethod>({
      {"learned", "noise", "strength", "-learned", settle_learned, learned_stages},
      {"tv", "weight", "weight", "", settle_tv, tv_stages},
      {"dct", "noise", "noise", "", settle_dct, dct_stages},
  });
  return *std::ranges::find(kMethods, arguments.text("method"), &DenoiseMethod::name);
}

void warn_if_imperceptible(const Arguments& arguments, Survey& survey) {
  if (arguments.has("strength") && arguments.number("strength") != 1) return;
  if (survey.patches().empty())
    return survey.warn({"no-noise", "denoise found no valid pixel in which to measure noise"});
  const char* amount = method_of(arguments).amount;
  const std::vector<double> chosen = arguments.per_band(amount, survey.shape().bands);
  double range = 0;
  for (size_t band = 0; band < chosen.size(); ++band) {
    if (chosen[band] > kImperceptible * survey.spreads()[band].range) return;
    range = std::max(range, survey.spreads()[band].range);
  }
  const bool is_photo = arguments.has("network") && arguments.text("network") == "photo";
  survey.warn(
      {"no-noise",
       "denoise found next to no noise, and changes little; to smooth all the same, try --{} {}",
       is_photo ? "strength" : amount, is_photo ? 2 : rounded(range / 64)});
}

void settle_denoise(Arguments& arguments, Survey& survey) {
  const DenoiseMethod& method = method_of(arguments);
  const bool automatic =
      arguments.is_auto(method.amount) && arguments.is_auto("noise") && !arguments.has("shot");
  method.settle(arguments, survey);
  if (automatic) warn_if_imperceptible(arguments, survey);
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
            .default_text = kAuto,
            .for_separate_bands = "no"},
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
      .make_stages =
          [](const Arguments& arguments, const ImageShape& input) {
            return method_of(arguments).make_stages(arguments, input);
          },
      .strength =
          [](const Arguments& arguments) {
            const std::string dial = method_of(arguments).dial;
            return Strength{dial, dial == "strength" || arguments.flag("joint")};
          },
      // Faint detail goes with the noise, and `deblur` could have brought it back.
      .before_denoiser = {{"strength", 0.4}},
      .restores = true,
      .variant = [](const Arguments& arguments) { return method_of(arguments).variant; }};
  std::ranges::copy(learned_parameters(), std::back_inserter(operation.parameters));
  return operation;
}

}  // namespace halotile
