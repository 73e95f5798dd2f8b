// The `corners` operation: finds corners by the Shi-Tomasi or the Harris measure, as points.
#include "kernels/edges/corners.h"

#include "kernels/filter/gaussian.h"
#include "src/operations/filter/grey_stage.h"
#include "src/recipe/operation.h"

namespace halotile {
namespace {

class ResponseStage final : public Stage {
 public:
  ResponseStage(double sigma, bool harris) : taps_(gaussian_taps(sigma)), harris_(harris) {}

  ImageShape output_shape(const ImageShape& input) const override { return input.derive(1); }
  Footprint footprint() const override { return {.reach = radius() + 1, .blends = false}; }
  size_t scratch_bytes(Size /*input*/, Size output, bool on_gpu) const override {
    return corner_response_scratch_bytes(output, radius(), on_gpu);
  }
  double cost() const override { return 3 + 0.24 * radius(); }

  void run(const StageCall& call) const override {
    run_corner_response({call.input[0], call.output[0], taps_, harris_, call.scratch}, call.queue);
  }

 private:
  int radius() const { return static_cast<int>(taps_.size()) - 1; }

  std::vector<float> taps_;
  bool harris_;
};

class PeakStage final : public Stage {
 public:
  explicit PeakStage(int64_t distance) : distance_(distance) {}

  Footprint footprint() const override {
    return {.reach = distance_, .blends = false, .border = Border::zero};
  }
  size_t scratch_bytes(Size /*input*/, Size output, bool /*on_gpu*/) const override {
    return peaks_scratch_bytes(output, distance_);
  }
  double cost() const override { return 1.5; }

  void run(const StageCall& call) const override {
    run_peaks({call.input[0], call.output[0], distance_, call.scratch}, call.queue);
  }

 private:
  int64_t distance_;
};

bool is_harris(const Arguments& arguments) { return arguments.text("measure") == "harris"; }

Stages corners_stages(const Arguments& arguments, const ImageShape& input) {
  Stages stages = grey_stages(input);
  stages.push_back(
      std::make_shared<ResponseStage>(arguments.number("sigma"), is_harris(arguments)));
  stages.push_back(std::make_shared<PeakStage>(arguments.integer("min-distance")));
  return stages;
}

}  // namespace

Operation corners_operation() {
  return {
      .name = "corners",
      .summary = "Find corners, as points in a .gpkg, .geojson, .fgb or .csv",
      .example = "--min-distance 5",
      .parameters =
          {{.name = "measure",
            .help = "The corner measure: the structure tensor's smaller eigenvalue, or Harris's "
                    "det - 0.04 trace^2",
            .kind = Parameter::Kind::choice,
            .choices = {"shi-tomasi", "harris"},
            .default_text = "shi-tomasi"},
           {.name = "sigma",
            .help = "The standard deviation of the window over which gradients are summed",
            .lowest = 0.3,
            .highest = 100,
            .default_text = "1",
            .unit = "pixels"},
           {.name = "threshold",
            .help = "Keep corners whose response exceeds this fraction of the image's strongest",
            .highest = 1,
            .default_text = "0.05"},
           {.name = "min-distance",
            .help =
                "Keep a corner only if no stronger one lies within this distance along both axes",
            .kind = Parameter::Kind::integer,
            .lowest = 1,
            .highest = 1000,
            .default_text = "10",
            .unit = "pixels"}},
      .make_stages = corners_stages,
      .points = [](const Arguments& arguments) -> PointRule {
        return {"corner", arguments.integer("min-distance") + 1, arguments.number("threshold"),
                is_harris(arguments)};
      },
      .preview_caveat = "the strongest corner is taken from samples"};
}

}  // namespace halotile
