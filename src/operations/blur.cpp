// blur: Gaussian smoothing, as scipy.ndimage.gaussian_filter does it.
#include "kernels/filter/gaussian.h"
#include "src/operations/border.h"
#include "src/operations/list.h"

namespace halotile {
namespace {

class GaussianStage final : public Stage {
 public:
  GaussianStage(double sigma, Border border) : taps_(gaussian_taps(sigma)), border_(border) {}

  Footprint footprint() const override { return {.reach = radius(), .border = border_}; }

  size_t scratch_bytes(Size /*input*/, Size output, bool on_gpu) const override {
    return gaussian_scratch_bytes(output, radius(), on_gpu);
  }

  double cost() const override { return 0.3 + 0.08 * radius(); }

  void run(const StageCall& call) const override {
    for (int band = 0; band < call.input.count; ++band) {
      run_gaussian(
          {call.input[band], call.alpha, call.output[band], taps_, call.holes, call.scratch},
          call.queue);
    }
  }

 private:
  int radius() const { return static_cast<int>(taps_.size()) - 1; }

  std::vector<float> taps_;
  Border border_;
};

}  // namespace

Operation blur_operation() {
  return {
      .name = "blur",
      .summary = "Smooth with a Gaussian",
      .example = "--sigma 2",
      .parameters = {{.name = "sigma",
                      .help = "The Gaussian's standard deviation",
                      .highest = 1000,
                      .fallback = "1",
                      .unit = "pixels"},
                     border_parameter()},
      .make_stages = [](const Arguments& arguments, const ImageShape& /*input*/) -> Stages {
        return {std::make_shared<GaussianStage>(arguments.number("sigma"), border_in(arguments))};
      }};
}

}  // namespace halotile
