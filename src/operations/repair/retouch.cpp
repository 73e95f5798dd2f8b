// The `retouch` operation, for dust, hairs and scratches on a scan.
#include <algorithm>
#include <cmath>

#include "kernels/repair/retouch_kernel.h"
#include "src/operations/restore/denoise_stages.h"
#include "src/operations/restore/model_parameter.h"
#include "src/recipe/operation.h"
#include "src/survey/dust_survey.h"
#include "src/survey/network_choice.h"

namespace halotile {
namespace {

// The logarithms of the odds from which a pixel is damaged, at a sensitivity of 1.
constexpr double kDoubtfulOdds = -1;
constexpr double kCertainOdds = -0.5;
// How the other fields of Retouch::Odds rise as the sensitivity's logarithm falls.
constexpr double kSpeckSlope = 0.65;
constexpr double kDetailSlope = 6.1;
constexpr double kLineSlope = 3.4;
constexpr double kBoldSlope = 1.5;  // Above a sensitivity of 1, all marks count alike.

// A doubtful mark is likely to be damage only in a photo that has plain damage in many places.
// Between these shares of the photo, the automatic sensitivity rises from kCautious to 1.
constexpr double kCleanShare = 0.12;
constexpr double kDustyShare = 0.25;
constexpr double kCautious = 0.1;

class RetouchStage final : public Stage {
 public:
  RetouchStage(const Retouch& settings, int bands) : settings_(settings), bands_(bands) {}

  ImageShape output_shape(const ImageShape& input) const override {
    if (!settings_.gives_mask) return input;
    ImageShape mask = input.derive(1, PixelType::uint8);
    mask.may_have_holes = false;
    return mask;
  }
  Footprint footprint() const override {
    return {.reach = Retouch::kReach, .blends = false, .alignment = unet::kAlignment};
  }
  size_t scratch_bytes(Size input, Size output, bool on_gpu) const override {
    return Retouch::scratch_bytes(input, output, bands_, on_gpu);
  }
  double cost() const override { return 2 * kNetworkCost / bands_ + 60; }
  bool needs_true_values() const override { return true; }

  void run(const StageCall& call) const override {
    Retouch task = settings_;
    task.input = call.input;
    task.output = call.output;
    task.scratch = call.scratch;
    run_retouch(task, call.queue);
  }

 private:
  Retouch settings_;
  int bands_;
};

void settle_retouch(Arguments& arguments, Survey& survey) {
  check_model(arguments, survey, "retouch");
  if (arguments.is_auto("white")) arguments.choose("white", white_of(survey));
  if (!arguments.is_auto("sensitivity")) return;
  const double share = plainly_damaged_share(survey, arguments.number("white"));
  const double rise = std::clamp((share - kCleanShare) / (kDustyShare - kCleanShare), 0.0, 1.0);
  if (rise == 0) {
    survey.warn({"little-dust",
                 "retouch found little damage, so it removes only plain specks; to remove lines "
                 "and doubtful marks too, try --sensitivity 1"});
  }
  arguments.choose("sensitivity", std::vector{rounded(std::pow(kCautious, 1 - rise))});
}

Stages retouch_stages(const Arguments& arguments, const ImageShape& input) {
  const double caution = -std::log(arguments.number("sensitivity"));
  const double speck = kCertainOdds + (caution > 0 ? kSpeckSlope : kBoldSlope) * caution;
  const Retouch::Odds odds{.doubtful = static_cast<float>(std::min(kDoubtfulOdds, speck)),
                           .speck = static_cast<float>(speck),
                           .amid_detail = static_cast<float>(kDetailSlope * std::max(caution, 0.0)),
                           .line = static_cast<float>(speck + kLineSlope * std::max(caution, 0.0))};
  const Retouch settings{.white = static_cast<float>(arguments.number("white")),
                         .odds = odds,
                         .gives_mask = arguments.flag("mask-only")};
  return {std::make_shared<RetouchStage>(settings, input.bands)};
}

}  // namespace

Operation retouch_operation() {
  return {.name = "retouch",
          .summary = "Find dust, hairs and scratches on a scan, and fill them",
          .example = "--sensitivity 2 --white 255",
          .parameters = {{.name = "sensitivity",
                          .help = "More takes more doubtful marks; auto is 1, or down to 0.1 if "
                                  "the photo has little damage",
                          .lowest = 0.01,
                          .highest = 10,
                          .default_text = kAuto},
                         {.name = "mask-only",
                          .help = "Write only what was found, as 0 on 255, for fill's --mask",
                          .kind = Parameter::Kind::flag,
                          .default_text = "no"},
                         {.name = "white",
                          .help = "The value of white; auto is chosen as for denoise",
                          .lowest = 1 / kLargestValue,
                          .highest = kLargestValue,
                          .default_text = kAuto,
                          .unit = "pixel values",
                          .is_detail = true},
                         model_parameter(Network::retouch, std::nullopt)},
          .settle = settle_retouch,
          .make_stages = retouch_stages,
          .restores = true,
          .surveys_files_apart = true,
          .mask_flag = "mask-only"};
}

}  // namespace halotile
