// The values are chosen in this order: saturation, range, noise, PSF, light, the correction of the
// noise once the PSF is known, epsilon, and weight.
#include "src/operations/restore/deblur_survey.h"

#include <cmath>

#include "core/error.h"
#include "kernels/blind/unexplained.h"
#include "src/operations/restore/deblur_stage.h"
#include "src/operations/restore/model_parameter.h"
#include "src/operations/restore/psf_parameter.h"
#include "src/survey/blur_choice.h"
#include "src/survey/noise_survey.h"
#include "src/survey/saturation_survey.h"
#include "src/survey/shake_survey.h"
#include "src/survey/trials.h"

namespace halotile {
namespace {

// The lower limit on the estimated noise, as a fraction of the range. No PSF is known exactly
// enough to deblur as if there were less. It is about the noise of rounding to 8 bits.
constexpr double kLeastNoise = 1e-3;

// A photo is deblurred on its stored values only if their risk is lower than that of linear light
// by this fraction of the noise's variance. On twelve photos blurred each way, this threshold
// separates most of those for which the choice matters.
constexpr double kEvidence = 0.005;

// A noise floor whose unevenness is below this has the shape of the noise, but for chance.
constexpr double kEvenFloor = 1.25;

bool is_l1(const Arguments& arguments) { return arguments.text("fidelity") == "l1"; }
bool is_blind(const Arguments& arguments) { return arguments.at("psf").is_left_to_survey(); }
bool chooses_strength(const Arguments& arguments) {
  return arguments.is_auto("noise") && (is_learned(arguments) || arguments.is_auto("weight"));
}

// Chooses epsilon as a fraction of the range. With ADMM, this epsilon gains up to 1.7 dB over exact
// TV on smooth pictures, and loses nothing on print or terrain. Linear light needs a smaller one,
// since its shadows have far smaller gradients and would be smeared. The other solvers smooth twice
// as much for the same epsilon.
void choose_epsilon(Arguments& arguments) {
  const double for_admm =
      is_l1(arguments) ? 0 : (arguments.text("light") == "linear" ? 0.005 : 0.02);
  std::vector<double> epsilons = arguments.numbers("range");
  for (double& epsilon : epsilons) epsilon *= arguments.text("solver") == "admm" ? for_admm : 0.01;
  arguments.choose("epsilon", epsilons);
}

// Returns the curve that converts stored values to linear light, if deblurring uses linear light. A
// float image has no defined white level, so it gets whichever of 1, 255 and 65535 suits its range.
LightCurve light_in(const Arguments& arguments, const ImageShape& shape) {
  if (arguments.text("light") != "linear") return {};
  if (shape.largest > 0) return {static_cast<float>(shape.largest)};
  const double range = std::ranges::max(arguments.numbers("range"));
  return {range < 4 ? 1.0F : (range < 1000 ? 255.0F : 65535.0F)};
}

// Returns a first estimate of the weight. In every case measured, the best weight was between 0.4
// and 3 times this estimate.
double usual_weight(const Noise& noise, double range) {
  return 0.7 * noise.level * std::sqrt(noise.level / range);
}

// Returns the noise for which that is the weight. Both are shares of the range.
double noise_for_weight(double weight) { return std::pow(weight / 0.7, 2.0 / 3); }

// Predicts whether 12 iterations of ADMM come within 0.05 dB of 20 iterations. They did on photos,
// print, X-rays and terrain, but not with faint noise, wide PSFs, or the weights that linear light
// gives to shadows.
bool converges_quickly(const Arguments& arguments, int bands) {
  // The smallest weight, as a fraction of the range. It suits noise of about 0.7%.
  constexpr double kLightest = 4e-4;
  constexpr double kWidest = 3;
  if (is_l1(arguments) || arguments.text("light") != "stored") return false;
  const std::vector<double> weights = arguments.per_band("weight", bands);
  const std::vector<double> ranges = arguments.per_band("range", bands);
  const std::vector<double> epsilons = arguments.per_band("epsilon", bands);
  for (int band = 0; band < bands; ++band) {
    if (weights[band] < kLightest * ranges[band] || epsilons[band] < 0.01 * ranges[band])
      return false;
  }
  return psf_in(arguments)->width() <= kWidest;
}

Windows windows_for(const Psf& psf) {
  const bool wide = std::max(psf.size.width, psf.size.height) > 33;
  return {.count = wide ? 4 : 8, .side = wide ? 256 : 128};
}

class Settler {
 public:
  Settler(Arguments& arguments, Survey& survey)
      : arguments_(arguments), survey_(survey), bands_(survey.shape().bands) {
    std::vector<double> ranges;
    for (const Spread& spread : survey.spreads()) ranges.push_back(std::max(spread.range, 1e-30));
    arguments.choose("range", ranges);
    ranges_ = arguments.per_band("range", bands_);
  }

  void run() {
    if (is_l1(arguments_)) {
      // Impulse noise swamps the spectrum, from which the blur would be estimated.
      if (is_blind(arguments_)) {
        throw UsageError(
            "deblur: a blur cannot be estimated under impulses; give --psf with --fidelity l1");
      }
      arguments_.choose("light", "stored");
    } else {
      settle_blur();
    }
    if (is_learned(arguments_)) return;
    choose_epsilon(arguments_);
    if (arguments_.is_auto("weight")) arguments_.choose("weight", choose_weights());
  }

 private:
  // Estimates each band's noise. If the survey has no pixels, the fallback is 1% of the range.
  std::vector<Noise> measure_noise(Arguments measured) const {
    settle_noise(measured, survey_, estimate_noise_boldly);
    std::vector<Noise> noise = noise_in(measured, survey_.shape());
    const double least =
        survey_.patches().empty() ? 0.01 : (arguments_.has("noise") ? 1e-5 : kLeastNoise);
    for (int band = 0; band < bands_; ++band)
      noise[band].level = std::max(noise[band].level, least * ranges_[band]);
    return noise;
  }

  BlurSurvey survey_blur(const std::vector<Noise>& noise) const {
    return {survey_, noise, light_in(arguments_, survey_.shape()),
            usual_method(arguments_, survey_.shape()).saturation};
  }

  // Returns the PSF, unless it is to be estimated and can only be a Gaussian.
  std::optional<BlurEstimate> shaped_psf(const BlurSurvey& blur) const {
    if (!is_blind(arguments_)) return BlurEstimate{arguments_.text("psf")};
    if (survey_.patches().empty()) return BlurEstimate{"gaussian:1"};
    return choose_shaped_blur(blur, *kind_to_estimate(arguments_.text("psf")));
  }

  Trial trial_of(int band, const std::shared_ptr<const Psf>& psf, const DeblurMethod& method,
                 double epsilon, const LineSearch::Settings& search) const {
    const double origin = survey_.shape().origin(band);
    return {band, 1, search, [=, range = ranges_[band]](double weight) {
              return DeblurStage::reblurring(psf, {weight, range, epsilon, origin}, method);
            }};
  }

  // Returns whether the blur was applied to the stored values and not to linear light. A lens blurs
  // light, but resizing and filters blur the stored values, and the wrong choice can lose
  // everything that the right one gains. The right choice gives a lower risk estimate, so both are
  // tried.
  bool was_blurred_as_stored(const BlurSurvey& as_stored, const std::string& spelled) const {
    std::vector<Noise> noise = noise_;
    const auto psf = std::make_shared<const Psf>(make_psf(spelled));
    if (psf->size.area() == 1) return false;
    const int band = bands_ / 2;
    noise[band].level *= as_stored.guard(*psf, false).noise_factor;
    const double weight = usual_weight(noise[band], ranges_[band]);
    std::vector<Trial> trials;
    for (const char* light : {"stored", "linear"}) {
      Arguments tried = arguments_;
      tried.set("light", light);
      trials.push_back(
          trial_of(band, psf, usual_method(tried, survey_.shape()), 0, {weight, weight, weight}));
    }
    Windows windows = windows_for(*psf);
    windows.most_detailed = true;
    windows.margin = 12;
    const std::vector<Finding> found = least_risk(survey_, windows, trials, noise, 0);
    return found[1].cost - found[0].cost > kEvidence * std::pow(noise[band].level, 2);
  }

  // The flattest blocks of a textured scene still hold texture, which passes for coarse noise. At
  // the frequencies that the PSF has removed, there is only noise.
  void fit_noise_to_floor(const BlurSurvey& blur, const Psf& psf, bool is_pattern) {
    std::optional<NoiseFloor> floor = noise_floor(blur.spectrum(), psf);
    if (!floor) return;
    if (arguments_.is_auto("grain") && std::ranges::max(noise_, {}, &Noise::grain).grain > 0) {
      Arguments as_white = arguments_;
      as_white.set("grain", 0);
      const std::vector<Noise> white = measure_noise(as_white);
      const std::optional<NoiseFloor> other = noise_floor(survey_blur(white).spectrum(), psf);
      if (other && other->unevenness() < floor->unevenness())
        std::tie(noise_, floor) = std::pair(white, other);
    }
    const double factor =
        is_pattern || floor->unevenness() < kEvenFloor ? floor->typical : floor->high;
    for (int band = 0; band < bands_; ++band) {
      const double level = noise_[band].level * std::min(factor, 1.0);
      noise_[band].level = std::max(level, kLeastNoise * ranges_[band]);
    }
  }

  void settle_blur() {
    noise_ = measure_noise(arguments_);
    std::optional<BlurSurvey> blur = survey_blur(noise_);
    const std::optional<BlurEstimate> shaped = shaped_psf(*blur);
    BlurEstimate estimate = shaped ? *shaped : choose_gaussian_blur(*blur);
    if (arguments_.is_auto("light")) {
      const bool stored = was_blurred_as_stored(*blur, estimate.psf);
      arguments_.choose("light", stored ? "stored" : "linear");
      // Light moves no dip of the spectrum, but it does change how wide a Gaussian seems.
      if (!stored) blur.emplace(survey_blur(noise_));
      if (!stored && !shaped && estimate.psf != kNoBlur) estimate = choose_gaussian_blur(*blur);
    }

    const Psf psf = make_psf(estimate.psf);
    // An estimated shake is never exact, and its errors need the room that the first noise leaves.
    const bool is_found_shake = is_blind(arguments_) && estimate.psf.find(':') == std::string::npos;
    const bool may_refit =
        is_learned(arguments_) && blur->has_enough() && psf.size.area() > 1 && !is_found_shake;
    const bool is_pattern = may_refit && is_pattern_under(*blur, psf);
    const BlurSurvey::Guard guard =
        is_pattern ? BlurSurvey::Guard{}
                   : blur->guard(psf, arguments_.text("psf").starts_with("gaussian:"));
    const bool can_raise = chooses_strength(arguments_);
    if (can_raise && may_refit && guard.noise_factor == 1)
      fit_noise_to_floor(*blur, psf, is_pattern);
    if (!estimate.warning.empty()) survey_.warn({"blur-estimate", "deblur: {}", estimate.warning});
    if (!guard.warning.empty() && !is_blind(arguments_)) {
      survey_.warn(
          {"psf-mismatch", "deblur: {}; {}", guard.warning,
           can_raise ? "the result was softened to hold the damage down" : "expect ringing"});
    }
    if (is_blind(arguments_) && estimate.psf == kNoBlur && !is_learned(arguments_))
      arguments_.choose("weight", 0);
    if (is_blind(arguments_)) arguments_.set("psf", parse_psf(estimate.psf, "deblur"));

    if (can_raise) least_weight_ = std::max(guard.least_weight, estimate.least_weight);
    std::vector<double> levels;
    std::vector<double> grains;
    const double least = is_learned(arguments_) ? noise_for_weight(least_weight_) : 0;
    for (int band = 0; band < bands_; ++band) {
      if (can_raise) noise_[band].level *= guard.noise_factor;
      levels.push_back(std::max(noise_[band].level, least * ranges_[band]));
      grains.push_back(noise_[band].grain);
    }
    arguments_.choose("noise", levels);
    arguments_.choose("grain", grains);
  }

  std::vector<double> choose_weights() const {
    const auto psf = psf_in(arguments_);
    const DeblurMethod method = usual_method(arguments_, survey_.shape());
    const bool l1 = is_l1(arguments_);
    std::vector<Trial> trials;
    for (int band = 0; band < bands_; ++band) {
      const double usual = l1 ? 0 : usual_weight(noise_[band], ranges_[band]);
      trials.push_back(trial_of(band, psf, method, arguments_.per_band("epsilon", bands_)[band],
                                l1 ? LineSearch::Settings{0.085, 0.015, 0.48, std::numbers::sqrt2}
                                   : LineSearch::Settings{usual, usual / 3, usual * 24}));
    }
    const std::vector<Finding> found =
        l1 ? best_prediction(survey_, windows_for(*psf), trials)
           : least_risk(survey_, windows_for(*psf), trials, noise_, 0);
    std::vector<double> weights(bands_);
    for (int band = 0; band < bands_; ++band)
      weights[band] = std::max(found[band].strength, least_weight_ * ranges_[band]);

    // Unequal sharpening causes colour fringes, so red, green and blue share the geometric mean of
    // their weights.
    if (survey_.shape().rgb && bands_ >= 3) {
      double product = 1;
      int count = 0;
      for (int band = 0; band < 3; ++band) {
        const Spread& spread = survey_.spreads()[band];
        // Skip a blank band.
        if (spread.least >= spread.most && !survey_.patches().empty()) continue;
        product *= weights[band];
        ++count;
      }
      if (count > 0) std::fill_n(weights.begin(), 3, std::pow(product, 1.0 / count));
    }
    return weights;
  }

  Arguments& arguments_;
  Survey& survey_;
  int bands_;
  std::vector<double> ranges_;
  std::vector<Noise> noise_;
  double least_weight_ = 0;
};

Value saturation_of(const Arguments& arguments, Survey& survey) {
  // L1 needs no saturation level: it treats clipped pixels as impulses, which they may well be.
  if (is_l1(arguments)) return "none";
  const double largest = survey.shape().largest;
  if (const auto found = largest == UINT8_MAX ? std::nullopt : find_saturation(survey))
    return *found;
  return largest > 0 ? Value(largest) : Value("none");
}

void settle_from_samples(Arguments& arguments, Survey& survey) {
  if (is_blind(arguments)) {
    survey.fill_scattered_holes();
    survey.expect(shake_survey_bytes(survey.shape().size));
  }
  if (arguments.is_auto("saturation"))
    arguments.set("saturation", saturation_of(arguments, survey));
  const bool has_strength = is_learned(arguments) ? arguments.has("noise") && arguments.has("grain")
                                                  : arguments.has("weight");
  if (is_blind(arguments) || !arguments.has("range") || !has_strength || !arguments.has("light")) {
    Settler(arguments, survey).run();
  }
}

// Lowers the weights, or the network's noise, as far as the denoising has lowered the noise. A
// share stays, which holds down the denoiser's own errors.
void lighten_after_denoising(Arguments& arguments, Survey& denoised) {
  if (psf_in(arguments)->size.area() == 1) return;  // Measuring would run the denoiser for nothing.
  const char* name = is_learned(arguments) ? "noise" : "weight";
  const double least = is_learned(arguments) ? 0.6 : 0.25;
  std::vector<double> values = arguments.numbers(name);
  const int bands = denoised.shape().bands;
  const std::vector<NoiseFit> left = estimate_noise_boldly(denoised, {}).fits;
  const std::vector<double> before = arguments.per_band("noise", bands);
  double share = 0;
  for (int band = 0; band < bands; ++band)
    share += left[band].noise.level / std::max(before[band], 1e-30) / bands;
  for (double& value : values) value = rounded(value * std::clamp(share, least, 1.0));
  arguments.set(name, values);
}

}  // namespace

DeblurMethod usual_method(const Arguments& arguments, const ImageShape& shape) {
  const bool saturates = arguments.text("saturation") != "none";
  // These iteration counts bring ADMM within about 0.1 dB of the converged result.
  return {.fidelity = is_l1(arguments) ? Fidelity::l1 : Fidelity::l2,
          .iterations = is_l1(arguments) ? 30 : 20,
          .light = light_in(arguments, shape),
          .saturation = saturates ? arguments.number("saturation") : HUGE_VAL};
}

void settle_deblur(Arguments& arguments, Survey& survey) {
  const ImageShape& shape = survey.shape();
  if (!shape.photo) arguments.choose("light", "stored");
  const bool may_lighten = chooses_strength(arguments);
  if (is_learned(arguments)) {
    if (is_l1(arguments))
      throw UsageError("deblur: --fidelity l1 has a meaning only with --prior tv");
    check_model(arguments, survey, "deblur");
  }

  // Denoising hides how much of the faint detail is real, so the values are chosen before it.
  std::optional<Survey> noisy = survey.before_denoising();
  // A noise that the user gives is that of the denoised image, so it does not describe that survey.
  const Value given_noise = noisy && is_learned(arguments) ? arguments.at("noise") : Value();
  if (!given_noise.is_auto()) arguments.set("noise", {});
  settle_from_samples(arguments, noisy ? *noisy : survey);
  if (!given_noise.is_auto()) arguments.set("noise", given_noise);
  if (noisy && may_lighten) {
    noisy.reset();
    lighten_after_denoising(arguments, survey);
  }

  if (is_learned(arguments)) return;
  choose_epsilon(arguments);
  if (arguments.text("solver") != "admm") {
    arguments.choose("iterations", 100);
  } else if (arguments.is_auto("iterations")) {
    const int usual = usual_method(arguments, shape).iterations;
    arguments.choose("iterations", converges_quickly(arguments, shape.bands) ? 12 : usual);
  }
}

}  // namespace halotile
