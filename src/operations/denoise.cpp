// denoise: total-variation denoising of each band. kernels/denoise/tv.h states the problem.
#include "kernels/denoise/tv.h"
#include "src/operations/list.h"

namespace halotile {
namespace {

class TvStage final : public Stage {
 public:
  TvStage(std::vector<double> weights, int iterations)
      : weights_(std::move(weights)), momentum_(fgp_momentum(iterations)) {}

  Footprint footprint() const override { return {.reach = std::ssize(momentum_)}; }

  size_t scratch_bytes(Size input, Size /*output*/, bool on_gpu) const override {
    return tv_scratch_bytes(input, on_gpu);
  }

  double cost() const override { return 0.4 * static_cast<double>(momentum_.size()); }

  void run(const StageCall& call) const override {
    for (int band = 0; band < call.input.count; ++band) {
      run_tv_denoise({call.input[band], call.alpha, call.output[band],
                      static_cast<float>(weights_[band]), momentum_, call.scratch},
                     call.queue);
    }
  }

 private:
  std::vector<double> weights_;
  std::vector<float> momentum_;
};

}  // namespace

Operation denoise_operation() {
  return {.name = "denoise",
          .summary = "Remove noise and keep edges, by total variation",
          .example = "--weight 15",
          .parameters = {{.name = "weight",
                          .help = "How strongly to smooth; start at half the noise's deviation",
                          .kind = Parameter::Kind::per_band,
                          .highest = 1e30,
                          .unit = "pixel values"},
                         {.name = "iterations",
                          .help = "Steps of the solver; large weights need more",
                          .kind = Parameter::Kind::integer,
                          .lowest = 1,
                          .highest = 10000,
                          .fallback = "50"}},
          .make_stages = [](const Arguments& arguments, const ImageShape& input) -> Stages {
            return {std::make_shared<TvStage>(arguments.per_band("weight", input.bands),
                                              arguments.integer("iterations"))};
          }};
}

}  // namespace halotile
