// The `deblur` operation: deconvolution with a given or estimated PSF, and with a network or total
// variation as the prior. By default, it deblurs as strongly as the image's noise allows.
#include "src/operations/restore/deblur_stage.h"
#include "src/operations/restore/deblur_survey.h"
#include "src/operations/restore/model_parameter.h"
#include "src/operations/restore/psf_parameter.h"
#include "src/recipe/operation.h"
#include "src/survey/noise_survey.h"

namespace halotile {
namespace {

// Red, green and blue are deblurred together unless their noise differs by more than this factor.
constexpr double kLargestImbalance = 3;

// Gives the first three bands the same parameters, if they are alike. Returns whether they are.
bool join_colours(std::span<DeblurBand> colours) {
  const auto [quietest, loudest] = std::ranges::minmax(colours, {}, &DeblurBand::noise);
  if (loudest.noise > kLargestImbalance * quietest.noise) return false;
  DeblurBand joint{.range = 0};
  for (const DeblurBand& band : colours) {
    joint.range = std::max(joint.range, band.range);
    joint.noise += band.noise / 3;
    joint.grain += band.grain / 3;
  }
  for (DeblurBand& band : colours) {
    joint.origin = band.origin;
    band = joint;
  }
  return true;
}

Stages learned_deblur_stages(const Arguments& arguments, const ImageShape& input) {
  const auto psf = psf_in(arguments);
  if (psf->size.area() == 1) return {};
  const std::vector<Noise> noise = noise_in(arguments, input);
  const std::vector<double> ranges = arguments.per_band("range", input.bands);
  std::vector<DeblurBand> bands(input.bands);
  for (int i = 0; i < input.bands; ++i) {
    bands[i] = {.range = ranges[i],
                .origin = input.origin(i),
                .noise = noise[i].level,
                .grain = noise[i].grain};
  }
  DeblurMethod method = usual_method(arguments, input);
  const bool colour = input.rgb && input.bands >= 3 && join_colours(std::span(bands).first(3));
  method.prior = colour ? DeblurPrior::learned_colour : DeblurPrior::learned;
  return {std::make_shared<DeblurStage>(psf, bands, method, input.size)};
}

Stages tv_deblur_stages(const Arguments& arguments, const ImageShape& input) {
  DeblurMethod method = usual_method(arguments, input);
  method.iterations = arguments.integer("iterations");
  if (arguments.text("solver") == "nesterov") method.solver = DeblurSolver::nesterov;
  if (arguments.text("solver") == "descent") method.solver = DeblurSolver::descent;

  const std::vector<double> weights = arguments.per_band("weight", input.bands);
  const std::vector<double> ranges = arguments.per_band("range", input.bands);
  const std::vector<double> epsilons = arguments.per_band("epsilon", input.bands);
  std::vector<DeblurBand> bands(input.bands);
  for (int i = 0; i < input.bands; ++i) {
    bands[i] = {weights[i], ranges[i], epsilons[i], input.origin(i)};
  }
  const auto psf = psf_in(arguments);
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
  const Parameter::Condition with_tv{"prior", {"tv"}};
  return {
      .name = "deblur",
      .summary = "Undo defocus, motion, camera shake or softness",
      .example = "--psf gaussian:1 --weight 2",
      .parameters =
          {{.name = "psf",
            .help = "The point-spread function of the blur; auto finds defocus, motion, shake or a "
                    "Gaussian in the image",
            .kind = Kind::matrix,
            .default_text = kAuto,
            .forms = kPsfForms,
            .parse_object = parse_psf,
            .size_of_object = size_of_psf,
            .abridge_chosen = abridge_estimated_psf},
           {.name = "prior",
            .help = "What tells detail from noise and ringing: a small neural network, or total "
                    "variation; an option that only tv has selects tv, and so does l1",
            .kind = Kind::choice,
            .choices = {"learned", "tv"},
            .default_text = "learned",
            .implied = "tv",
            .also_implied_by = {{"fidelity", {"l1"}}},
            .when_absent = "tv"},
           {.name = "fidelity",
            .help =
                "The noise model: l2 for ordinary noise, or l1 for impulses such as dead pixels",
            .kind = Kind::choice,
            .choices = {"l2", "l1"},
            .default_text = "l2"},
           {.name = "weight",
            .help = "How strongly to suppress noise and ringing",
            .kind = Kind::per_band,
            .highest = kLargestValue,
            .default_text = kAuto,
            .unit = "pixel values; for l1, without a unit",
            .only_with = with_tv},
           for_l2(noise_parameter()),
           for_l2(grain_parameter()),
           {.name = "light",
            .help = "Deblur in linear light, or on the stored values. auto uses linear light for a "
                    "photo, "
                    "unless the stored values explain its blur clearly better, and stored values "
                    "for any other image",
            .kind = Kind::choice,
            .choices = {"linear", "stored"},
            .default_text = kAuto},
           {.name = "saturation",
            .help = "The value at which the sensor clips; auto is the value at which highlights "
                    "pile up, or else the largest value of an integer type",
            .lowest = -kLargestValue,
            .highest = kLargestValue,
            .choices = {"none"},
            .default_text = kAuto,
            .unit = "pixel values"},
           {.name = "range",
            .help = "The spread of the image's values, which sets the solver's step size",
            .kind = Kind::per_band,
            .lowest = 1e-30,
            .highest = kLargestValue,
            .default_text = kAuto,
            .unit = "pixel values"},
           {.name = "solver",
            .help = "The optimisation method; admm is by far the fastest",
            .kind = Kind::choice,
            .choices = {"admm", "nesterov", "descent"},
            .default_text = "admm",
            .only_with = with_tv},
           {.name = "iterations",
            .help = "The solver's iterations; auto is 12 or 20 for admm, 30 for admm with l1, and "
                    "100 for the others",
            .kind = Kind::integer,
            .lowest = 1,
            .highest = 10000,
            .default_text = kAuto,
            .only_with = with_tv},
           {.name = "epsilon",
            .help = "Gradients below this size are smoothed and not flattened; auto is at most 2% "
                    "of the range",
            .kind = Kind::per_band,
            .highest = kLargestValue,
            .default_text = kAuto,
            .unit = "pixel values",
            .only_with = with_tv},
           model_parameter(Network::deblur, Parameter::Condition{"prior", {"learned"}})},
      .settle = settle_deblur,
      .make_stages =
          [](const Arguments& arguments, const ImageShape& input) {
            return (is_learned(arguments) ? learned_deblur_stages : tv_deblur_stages)(arguments,
                                                                                      input);
          },
      .strength =
          [](const Arguments& arguments) {
            return is_learned(arguments) ? Strength{"noise", true} : Strength{"weight"};
          },
      .removes_noise_too =
          [](const Arguments& arguments) {
            return is_learned(arguments) && psf_in(arguments)->size.area() > 1;
          },
      .restores = true,
      .variant = [](const Arguments& arguments) { return is_learned(arguments) ? "-learned" : ""; },
      .psf = psf_as_matrix};
}

}  // namespace halotile
