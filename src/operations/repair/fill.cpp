// The `fill` operation, which gives invalid pixels values from their surroundings.
#include "kernels/repair/fill_kernel.h"
#include "src/recipe/operation.h"

namespace halotile {
namespace {

class FillStage final : public Stage {
 public:
  FillStage(int distance, bool one_sided) : distance_(distance), one_sided_(one_sided) {}

  Footprint footprint() const override {
    return {.reach = distance_ + FillHoles::kSplineReach, .blends = false};
  }
  size_t scratch_bytes(Size /*input*/, Size output, bool /*on_gpu*/) const override {
    return scratch_bytes_of<FillHoles::Workspace>(Rect::of(output));
  }
  double cost() const override { return 60; }
  bool fills_holes() const override { return true; }

  void run(const StageCall& call) const override {
    for (int band = 0; band < call.input.count; ++band) {
      if (call.holes) {
        run_fill({call.input[band], call.output[band], distance_, one_sided_, call.scratch},
                 call.queue);
      } else {
        run_copy({call.input[band], call.output[band]}, call.queue);
      }
    }
  }

 private:
  int distance_;
  bool one_sided_;
};

}  // namespace

Operation fill_operation() {
  using Kind = Parameter::Kind;
  return {.name = "fill",
          .summary = "Fill gaps, voids and masked pixels from their surroundings",
          .example = "--max-distance 50",
          .parameters = {{.name = "max-distance",
                          .help = "How far to look for valid pixels on each side",
                          .kind = Kind::integer,
                          .lowest = 1,
                          .highest = 2000,
                          .default_text = "100",
                          .unit = "pixels"},
                         {.name = "outward",
                          .help = "Also fill pixels that have data on one side only, such as a "
                                  "torn corner or a scene's collar",
                          .kind = Kind::flag,
                          .default_text = "no"}},
          .make_stages = [](const Arguments& arguments, const ImageShape& /*input*/) -> Stages {
            return {std::make_shared<FillStage>(arguments.integer("max-distance"),
                                                arguments.flag("outward"))};
          },
          .restores = true};
}

}  // namespace halotile
