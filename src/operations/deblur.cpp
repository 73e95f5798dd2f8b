// deblur: total-variation deconvolution with a PSF that is given or estimated, as strongly as the
// noise allows.
#include <cmath>

#include "core/error.h"
#include "src/operations/deblur_stage.h"
#include "src/operations/list.h"
#include "src/psf_option.h"
#include "src/survey/blur_survey.h"
#include "src/survey/noise_survey.h"
#include "src/survey/trials.h"

namespace halotile {
namespace {

// No PSF is known so exactly that less noise than this share of the range could be relied on. It is
// about what rounding to 8 bits leaves.
constexpr double kLeastNoise = 1e-3;

constexpr double kSmoothing = 0.01;  // Epsilon over the range.

bool is_l1(const Arguments& arguments) { return arguments.text("fidelity") == "l1"; }

// Floats say nothing of their white, so it is the usual one that suits their range.
LightCurve light_in(const Arguments& arguments, const ImageShape& shape) {
  if (arguments.text("light") == "stored") return {};
  if (shape.largest > 0 && !shape.derived) return {static_cast<float>(shape.largest)};
  const double range = std::ranges::max(arguments.numbers("range"));
  return {range < 4 ? 1.0F : (range < 1000 ? 255.0F : 65535.0F)};
}

// With ADMM, and as many iterations as bring it within a few hundredths of a decibel of the
// minimum.
DeblurMethod usual_method(const Arguments& arguments, const ImageShape& shape) {
  const bool saturates = arguments.text("saturation") != "none";
  return {.fidelity = is_l1(arguments) ? Fidelity::l1 : Fidelity::l2,
          .iterations = is_l1(arguments) ? 30 : 20,
          .light = light_in(arguments, shape),
          .saturation = saturates ? static_cast<float>(arguments.number("saturation")) : INFINITY};
}

// Without pixels, 1% of the range stands in.
std::vector<Noise> noise_to_assume(Arguments arguments, Survey& survey) {
  const int bands = survey.shape().bands;
  const double least =
      survey.patches().empty() ? 0.01 : (arguments.has("noise") ? 1e-5 : kLeastNoise);
  settle_noise(arguments, survey);
  std::vector<Noise> noise = noise_in(arguments, bands);
  const std::vector<double> ranges = arguments.per_band("range", bands);
  for (int band = 0; band < bands; ++band)
    noise[band].level = std::max(noise[band].level, least * ranges[band]);
  return noise;
}

// Estimates the PSF if need be, and settles the noise in the light of it. Impulses would drown the
// spectrum that both come from.
void settle_blur(Arguments& arguments, Survey& survey) {
  const bool motion = arguments.text("psf") == kAutoMotion;
  const bool blind = motion || arguments.is_auto("psf");
  if (is_l1(arguments)) {
    if (blind)
      throw UsageError(
          "deblur: a blur cannot be estimated under impulses; give --psf with --fidelity l1");
    return;
  }
  const std::vector<Noise> noise = noise_to_assume(arguments, survey);
  const BlurSurvey blur(survey, noise, light_in(arguments, survey.shape()));
  if (blind && survey.patches().empty()) {
    arguments.set("psf", "gaussian:1");
  } else if (blind) {
    arguments.set("psf", motion ? blur.estimate_motion() : blur.estimate_gaussian());
    if (arguments.text("psf") == kNoBlur) arguments.choose("weight", "0");
  }
  const double factor = blur.guard(make_psf(arguments.text("psf")),
                                   arguments.is_auto("weight") && arguments.is_auto("noise"));
  std::vector<double> levels;
  std::vector<double> grains;
  for (const Noise& band : noise) {
    levels.push_back(factor * band.level);
    grains.push_back(band.grain);
  }
  arguments.choose("noise", levels);
  arguments.choose("grain", grains);
}

std::vector<double> choose_weights(const Arguments& arguments, Survey& survey) {
  const int bands = survey.shape().bands;
  const std::vector<double> ranges = arguments.per_band("range", bands);
  const auto psf = std::make_shared<const Psf>(make_psf(arguments.text("psf")));
  const DeblurMethod method = usual_method(arguments, survey.shape());
  const bool wide = std::max(psf->size.width, psf->size.height) > 33;
  const Windows windows{.count = wide ? 4 : 8, .side = wide ? 256 : 128};

  std::vector<Trial> trials(bands);
  for (int band = 0; band < bands; ++band) {
    trials[band] = {band,
                    1,
                    {.start = 0.085, .lowest = 0.015, .highest = 0.48, .factor = 1.41},
                    [=, range = ranges[band]](double weight) {
                      return DeblurStage::reblurring(psf, {weight, range}, method);
                    }};
  }
  if (is_l1(arguments)) return best_prediction(survey, windows, trials);

  const std::vector<Noise> noise = noise_in(arguments, bands);
  for (int band = 0; band < bands; ++band) {
    // The best weight has been between 0.3 and 2.5 times this, wherever it was measured.
    const double usual = noise[band].level * std::sqrt(noise[band].level / ranges[band]);
    trials[band].search = {.start = usual * 0.7, .lowest = usual / 4, .highest = usual * 16};
  }
  return least_risk(survey, windows, trials, noise, 0);
}

void settle(Arguments& arguments, Survey& survey) {
  const ImageShape& shape = survey.shape();
  arguments.choose("light", shape.photo && !shape.derived ? "linear" : "stored");
  // L1 takes clipped pixels for impulses, which they may well be.
  const bool saturates = shape.largest > 0 && !shape.derived && !is_l1(arguments);
  arguments.choose("saturation", saturates ? fmt::format("{}", shape.largest) : "none");

  // A recipe that leaves nothing open is run as it stands, without a look at the pixels.
  if (!arguments.has("range") || !arguments.has("weight") ||
      arguments.text("psf").ends_with(kAuto)) {
    std::vector<double> ranges;
    for (const Spread& spread : survey.spreads()) ranges.push_back(std::max(spread.range, 1e-30));
    arguments.choose("range", ranges);
    settle_blur(arguments, survey);
    if (arguments.is_auto("weight")) arguments.choose("weight", choose_weights(arguments, survey));
  }

  const bool admm = arguments.text("solver") == "admm";
  arguments.choose("iterations",
                   std::to_string(admm ? usual_method(arguments, shape).iterations : 100));
  std::vector<double> epsilons = arguments.numbers("range");
  for (double& epsilon : epsilons) epsilon *= kSmoothing;
  arguments.choose("epsilon", epsilons);
}

Stages make_stages(const Arguments& arguments, const ImageShape& input) {
  DeblurMethod method = usual_method(arguments, input);
  method.iterations = arguments.integer("iterations");
  if (arguments.text("solver") == "nesterov") method.solver = DeblurSolver::nesterov;
  if (arguments.text("solver") == "descent") method.solver = DeblurSolver::descent;

  const std::vector<double> weights = arguments.per_band("weight", input.bands);
  const std::vector<double> ranges = arguments.per_band("range", input.bands);
  const std::vector<double> epsilons =
      arguments.has("epsilon") ? arguments.per_band("epsilon", input.bands) : ranges;
  std::vector<DeblurBand> bands(input.bands);
  for (int i = 0; i < input.bands; ++i) bands[i] = {weights[i], ranges[i], epsilons[i]};
  const auto psf = std::make_shared<const Psf>(make_psf(arguments.text("psf")));
  if (psf->size.area() == 1 && std::ranges::max(weights) == 0) return {};
  return {std::make_shared<DeblurStage>(psf, bands, method, input.size)};
}

Parameter for_l2(Parameter parameter) {
  parameter.only_with = {"fidelity", {"l2"}};
  return parameter;
}

}  // namespace

Operation deblur_operation() {
  using Kind = Parameter::Kind;
  return {.name = "deblur",
          .summary = "Undo a blur, by total-variation deconvolution",
          .example = "--psf gaussian:1",
          .parameters = {{.name = "psf",
                          .help = "The blur's point-spread function; auto estimates a Gaussian",
                          .kind = Kind::matrix,
                          .fallback = kAuto,
                          .forms = kPsfForms,
                          .make_inline = inline_psf},
                         {.name = "fidelity",
                          .help = "l2 for ordinary noise, l1 for impulses such as dead pixels",
                          .kind = Kind::choice,
                          .choices = {"l2", "l1"},
                          .fallback = "l2"},
                         {.name = "weight",
                          .help = "How strongly to hold noise and ringing down",
                          .kind = Kind::per_band,
                          .highest = kLargestValue,
                          .fallback = kAuto,
                          .unit = "pixel values; for l1, without a unit"},
                         for_l2(noise_parameter()),
                         for_l2(grain_parameter()),
                         {.name = "light",
                          .help = "Whether to undo a photo's gamma first; auto does for photos",
                          .kind = Kind::choice,
                          .choices = {"linear", "stored"},
                          .fallback = kAuto},
                         {.name = "saturation",
                          .help = "Where the sensor clips; auto is an integer type's largest value",
                          .lowest = -kLargestValue,
                          .highest = kLargestValue,
                          .choices = {"none"},
                          .fallback = kAuto,
                          .unit = "pixel values"},
                         {.name = "range",
                          .help = "The span of the image's values, which sizes the solver's steps",
                          .kind = Kind::per_band,
                          .lowest = 1e-30,
                          .highest = kLargestValue,
                          .fallback = kAuto,
                          .unit = "pixel values"},
                         {.name = "solver",
                          .help = "ADMM is the fastest by far",
                          .kind = Kind::choice,
                          .choices = {"admm", "nesterov", "descent"},
                          .fallback = "admm"},
                         {.name = "iterations",
                          .help = "Steps of the solver: for admm 20, or 30 with l1; else 100",
                          .kind = Kind::integer,
                          .lowest = 1,
                          .highest = 10000,
                          .fallback = kAuto},
                         {.name = "epsilon",
                          .help = "By how much absolute values are rounded off: 1% of the range",
                          .kind = Kind::per_band,
                          .highest = kLargestValue,
                          .fallback = kAuto,
                          .unit = "pixel values",
                          .only_with = {{"solver", {"nesterov", "descent"}}}}},
          .settle = settle,
          .make_stages = make_stages,
          .strength = [](const Arguments& /*arguments*/) { return "weight"; }};
}

}  // namespace halotile
