// The `despeckle` operation, for radar images.
#include <algorithm>

#include "core/error.h"
#include "kernels/convert/copy_kernel.h"
#include "kernels/repair/despeckle_kernel.h"
#include "src/operations/restore/denoise_stages.h"
#include "src/operations/restore/model_parameter.h"
#include "src/recipe/operation.h"
#include "src/survey/speckle_survey.h"

namespace halotile {
namespace {

constexpr std::array kRadarValues = {"intensity", "amplitude", "db"};

RadarValues radar_values_in(const Arguments& arguments) {
  return static_cast<RadarValues>(std::ranges::find(kRadarValues, arguments.text("values")) -
                                  kRadarValues.begin());
}

class DespeckleStage final : public Stage {
 public:
  DespeckleStage(RadarValues values, const std::vector<double>& looks,
                 const std::vector<double>& grains)
      : values_(values), bands_(looks.size()) {
    for (size_t i = 0; i < looks.size(); ++i) {
      if (looks[i] == 0) continue;
      const Speckle speckle(looks[i]);
      const std::vector<Noise> noise = {{speckle.deviation, grains[i]}};
      mixes_ = bands_[i].emplace(Band{speckle, noise, band_mixes(noise, {}, 0)}).mixes;
    }
  }

  Footprint footprint() const override {
    if (mixes_.empty()) return {};
    return {.reach = Despeckle::kReach, .blends = false, .alignment = unet::kAlignment};
  }
  size_t scratch_bytes(Size input, Size output, bool on_gpu) const override {
    return scratch_bytes_of<Despeckle::Workspace>(Rect::of(output)) +
           measured_scratch_bytes(input, mixes_, on_gpu);
  }
  double cost() const override { return mixes_.empty() ? 1 : 1.2 * kNetworkCost; }
  bool needs_true_values() const override { return true; }

  void run(const StageCall& call) const override {
    for (int i = 0; i < call.input.count; ++i) {
      if (const std::optional<Band>& band = bands_[i]) {
        run_despeckle({call.input[i], call.output[i], values_, band->speckle, band->noise,
                       band->mixes, call.scratch},
                      call.queue);
      } else {
        run_copy({call.input[i], call.output[i]}, call.queue);
      }
    }
  }

 private:
  struct Band {
    Speckle speckle;
    std::vector<Noise> noise;
    std::vector<BandMix> mixes;
  };

  RadarValues values_;
  std::vector<std::optional<Band>> bands_;  // Empty for a band without speckle.
  std::span<const BandMix> mixes_;          // Those of any band, which all need the same memory.
};

void settle_despeckle(Arguments& arguments, Survey& survey) {
  check_model(arguments, survey, "despeckle");
  if (arguments.is_auto("values"))
    arguments.choose("values", kRadarValues.at(static_cast<size_t>(find_radar_values(survey))));
  if (!arguments.is_auto("looks") && !arguments.is_auto("grain")) return;
  const SpeckleEstimate found = estimate_speckle(survey, radar_values_in(arguments));
  if (arguments.is_auto("looks") && std::ranges::max(found.looks) == 0) {
    survey.warn({"no-speckle",
                 "despeckle found no radar speckle, and changes nothing; give --looks to remove it "
                 "all the same, or try denoise"});
  }
  arguments.choose("looks", found.looks);
  arguments.choose("grain", found.grains);
}

Stages despeckle_stages(const Arguments& arguments, const ImageShape& input) {
  const std::vector<double> looks = arguments.per_band("looks", input.bands);
  if (std::ranges::any_of(looks, [](double own) { return own > 0 && own < kFewestLooks; }))
    throw UsageError("despeckle: --looks must be 0, or at least {}", kFewestLooks);
  return {std::make_shared<DespeckleStage>(radar_values_in(arguments), looks,
                                           arguments.per_band("grain", input.bands))};
}

}  // namespace

Operation despeckle_operation() {
  using Kind = Parameter::Kind;
  return {.name = "despeckle",
          .summary = "Remove radar speckle and keep the mean backscatter",
          .example = "--values amplitude --looks 4.4",
          .parameters = {{.name = "values",
                          .help = "What the pixels hold",
                          .kind = Kind::choice,
                          .choices = {kRadarValues.begin(), kRadarValues.end()},
                          .default_text = kAuto},
                         {.name = "looks",
                          .help = "The equivalent number of looks; fewer remove more, and 0 leaves "
                                  "a band alone",
                          .kind = Kind::per_band,
                          .highest = kMostLooks,
                          .default_text = kAuto},
                         {.name = "grain",
                          .help = "How far the speckle is correlated, as the sigma of a Gaussian",
                          .kind = Kind::per_band,
                          .highest = kMaxGrain,
                          .default_text = kAuto,
                          .unit = "pixels"},
                         model_parameter(Network::measured, std::nullopt)},
          .settle = settle_despeckle,
          .make_stages = despeckle_stages,
          .restores = true,
          .takes_intensity = true};
}

}  // namespace halotile
