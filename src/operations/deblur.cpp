// deblur: total-variation deconvolution with a known PSF, as strongly as the noise allows.
#include <cmath>

#include "src/operations/deblur_stage.h"
#include "src/operations/list.h"
#include "src/psf_option.h"
#include "src/survey/noise_survey.h"
#include "src/survey/trials.h"

namespace halotile {
namespace {

// With these, ADMM is within a few hundredths of a decibel of the minimum.
constexpr DeblurMethod kL2{Fidelity::l2, DeblurSolver::admm, 20};
constexpr DeblurMethod kL1{Fidelity::l1, DeblurSolver::admm, 30};

// No PSF is known so exactly that less noise than this share of the range could be relied on. It is
// about what rounding to 8 bits leaves.
constexpr double kLeastNoise = 1e-3;

constexpr double kSmoothing = 0.01;  // Epsilon over the range.

DeblurMethod admm_for(const Arguments& arguments) {
  return arguments.text("fidelity") == "l1" ? kL1 : kL2;
}

std::vector<double> choose_weights(Arguments& arguments, Survey& survey) {
  const int bands = survey.shape().bands;
  const std::vector<double> ranges = arguments.per_band("range", bands);
  const auto psf = std::make_shared<const Psf>(make_psf(arguments.text("psf")));
  const DeblurMethod method = admm_for(arguments);
  const bool wide = std::max(psf->size.width, psf->size.height) > 33;
  const Windows windows{.count = wide ? 4 : 8, .side = wide ? 256 : 128};

  std::vector<Trial> trials(bands);
  for (int band = 0; band < bands; ++band) {
    trials[band] = {band, 1, {.start = 0.085, .lowest = 0.015, .highest = 0.48, .factor = 1.41},
                    [=, range = ranges[band]](double weight) {
                      return DeblurStage::reblurring(psf, {weight, range}, method);
                    }};
  }
  if (method.fidelity == Fidelity::l1) return best_prediction(survey, windows, trials);

  const bool measured = arguments.is_auto("noise");
  settle_noise(arguments, survey);
  std::vector<Noise> noise = noise_in(arguments, bands);
  for (int band = 0; band < bands; ++band) {
    double& level = noise[band].level;
    level = std::max(level, (measured ? kLeastNoise : 1e-5) * ranges[band]);
    const double usual = level * std::sqrt(level / ranges[band]);
    trials[band].search = {.start = usual / 2, .lowest = usual / 16, .highest = usual * 16};
  }
  return least_risk(survey, windows, trials, noise, 0);
}

void settle(Arguments& arguments, Survey& survey) {
  if (arguments.is_auto("range")) {
    std::vector<double> ranges;
    for (const Spread& spread : survey.spreads()) ranges.push_back(std::max(spread.range, 1e-30));
    arguments.choose("range", ranges);
  }
  if (arguments.is_auto("weight")) arguments.choose("weight", choose_weights(arguments, survey));

  const bool admm = arguments.text("solver") == "admm";
  arguments.choose("iterations", std::to_string(admm ? admm_for(arguments).iterations : 100));
  std::vector<double> epsilons = arguments.numbers("range");
  for (double& epsilon : epsilons) epsilon *= kSmoothing;
  arguments.choose("epsilon", epsilons);
}

Stages make_stages(const Arguments& arguments, const ImageShape& input) {
  DeblurMethod method = admm_for(arguments);
  method.iterations = arguments.integer("iterations");
  if (arguments.text("solver") == "nesterov") method.solver = DeblurSolver::nesterov;
  if (arguments.text("solver") == "descent") method.solver = DeblurSolver::descent;

  const std::vector<double> weights = arguments.per_band("weight", input.bands);
  const std::vector<double> ranges = arguments.per_band("range", input.bands);
  const std::vector<double> epsilons =
      arguments.has("epsilon") ? arguments.per_band("epsilon", input.bands) : ranges;
  std::vector<DeblurBand> bands(input.bands);
  for (int i = 0; i < input.bands; ++i) bands[i] = {weights[i], ranges[i], epsilons[i]};
  return {std::make_shared<DeblurStage>(std::make_shared<Psf>(make_psf(arguments.text("psf"))),
                                        bands, method, input.size)};
}

Parameter for_l2(Parameter parameter) {
  parameter.only_with = {"fidelity", {"l2"}};
  return parameter;
}

}  // namespace

Operation deblur_operation() {
  using Kind = Parameter::Kind;
  return {
      .name = "deblur",
      .summary = "Undo a blur, by total-variation deconvolution",
      .example = "--psf gaussian:1 --weight 1",
      .parameters = {{.name = "psf",
                      .help = "The blur's point-spread function",
                      .kind = Kind::matrix,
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
