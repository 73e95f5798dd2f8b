// The `edges` operation: Canny's edge detector, with hysteresis over the whole image.
#include "core/error.h"
#include "kernels/edges/canny.h"
#include "kernels/filter/gradient_kernel.h"
#include "src/operations/features/hysteresis.h"
#include "src/operations/filter/grey_stage.h"
#include "src/operations/filter/smoothing_stages.h"
#include "src/recipe/operation.h"
#include "src/survey/edge_survey.h"

namespace halotile {
namespace {

constexpr double kLowOverHigh = 0.4;

// If sigma and both thresholds are automatic, sigma is the first of kSigmas that marks less than
// the fraction kClutter of the pixels as edges. If none does, it is the last.
constexpr std::array kSigmas = {1.4, 2.0, 3.0, 4.0};
constexpr double kClutter = 0.05;

class CannyStage final : public Stage {
 public:
  CannyStage(const Canny& settings, const Rect& extent, bool has_strengths)
      : settings_(settings), extent_(extent), has_strengths_(has_strengths) {}

  ImageShape output_shape(const ImageShape& input) const override {
    return has_strengths_ ? input.derive(2) : input.derive(1, PixelType::uint8);
  }
  Footprint footprint() const override {
    return {.reach = Canny::kReach, .blends = false, .border = Border::reflect};
  }
  size_t scratch_bytes(Size /*input*/, Size output, bool on_gpu) const override {
    if (output.area() > Canny::kMostPixels) {
      throw UsageError("edges: --tile: give a side of at most 32768");
    }
    return canny_scratch_bytes(output, on_gpu);
  }
  double cost() const override { return 5; }

  std::shared_ptr<const PassStore> pass_store() const override {
    return hysteresis(settings_.image, extent_, settings_.min_length, has_strengths_);
  }

  void run(const StageCall& call) const override {
    Canny task = settings_;
    task.input = call.input[0];
    task.output = call.output[0];
    task.scratch = call.scratch;
    run_canny(task, call.queue);
    if (has_strengths_)
      run_gradient({.input = call.input[0], .output = call.output[1]}, call.queue);
  }

 private:
  Canny settings_;
  Rect extent_;
  bool has_strengths_;
};

void settle_edges(Arguments& arguments, Survey& survey) {
  if (arguments.has("high") && arguments.has("low") &&
      arguments.number("low") > arguments.number("high")) {
    throw UsageError("edges: --low {} is above --high {}; give the lower threshold as --low",
                     arguments.text("low"), arguments.text("high"));
  }
  if (arguments.has("low") || arguments.has("high"))
    arguments.choose("sigma", std::vector{kSigmas[0]});
  for (size_t next = 0; arguments.is_auto("high"); ++next) {
    const double sigma = arguments.has("sigma") ? arguments.number("sigma") : kSigmas.at(next);
    const Ridges ridges(survey, sigma);
    const double high = rounded(std::min(ridges.threshold(), kLargestValue));
    if (arguments.is_auto("sigma") && sigma != kSigmas.back() &&
        !ridges.edges_cover_under(kClutter, kLowOverHigh * high, high)) {
      continue;
    }
    arguments.choose("sigma", std::vector{sigma});
    if (arguments.has("low") && arguments.number("low") > high) {
      arguments.choose("high", arguments.at("low"));
    }
    arguments.choose("high", std::vector{high});
  }
  arguments.choose("low", std::vector{kLowOverHigh * arguments.number("high")});
}

template <bool kHasStrengths>
Stages edges_stages(const Arguments& arguments, const ImageShape& input) {
  Stages stages = grey_stages(input);
  stages.push_back((arguments.flag("recursive") ? deriche_stage : gaussian_stage)(
      arguments.number("sigma"), Border::reflect));
  stages.push_back(
      std::make_shared<CannyStage>(Canny{.low = static_cast<float>(arguments.number("low")),
                                         .high = static_cast<float>(arguments.number("high")),
                                         .min_length = arguments.integer("min-length"),
                                         .image = input.size},
                                   input.extent.value_or(Rect::of(input.size)), kHasStrengths));
  return stages;
}

}  // namespace

Operation edges_operation() {
  const char* unit = "pixel values, as Sobel's kernel sums them";
  return {.name = "edges",
          .summary = "Find outlines by Canny's method, as 255 on 0 or as lines",
          .example = "--sigma 2",
          .parameters = {{.name = "sigma",
                          .help = "The Gaussian smoothing before the gradient; auto is 1.4, or up "
                                  "to 4 on a busy image",
                          .highest = 100,
                          .default_text = kAuto,
                          .unit = "pixels"},
                         {.name = "low",
                          .help = "The gradient that every pixel of an edge must reach; auto is "
                                  "0.4 times the high threshold",
                          .highest = kLargestValue,
                          .default_text = kAuto,
                          .unit = unit},
                         {.name = "high",
                          .help = "The gradient that at least one pixel of an edge must reach",
                          .highest = kLargestValue,
                          .default_text = kAuto,
                          .unit = unit},
                         {.name = "min-length",
                          .help = "Drop edges that are shorter than this",
                          .kind = Parameter::Kind::integer,
                          .highest = 1e8,
                          .default_text = "0",
                          .unit = "pixels"},
                         {.name = "recursive",
                          .help = "Smooth with Deriche's recursive filter",
                          .kind = Parameter::Kind::flag,
                          .default_text = "no"}},
          .settle = settle_edges,
          .make_stages = edges_stages<false>,
          .make_line_stages = edges_stages<true>,
          .preview_caveat = "edges are followed only near the window"};
}

}  // namespace halotile
