#include "datasets/noise.h"

#include <cmath>
#include <numbers>

#include "core/error.h"
#include "kernels/noise/noise.h"

namespace halotile {
namespace {

// Box and Muller's transform of two uniform numbers.
float standard_normal(std::uint64_t bits) {
  const float radius = static_cast<float>((bits >> 40U) + 1) * 0x1p-24F;
  const float turn = static_cast<float>(bits & 0xFFFFFFU) * 0x1p-24F;
  return std::sqrt(-2 * std::log(radius)) * std::cos(2 * std::numbers::pi_v<float> * turn);
}

class NoiseStage final : public Stage {
 public:
  NoiseStage(double sigma, int seed)
      : sigma_(static_cast<float>(sigma)), seed_(random_bits(0, seed, 0)) {}

  Footprint footprint() const override { return {}; }
  size_t scratch_bytes(Size /*input*/, Size /*output*/, bool /*on_gpu*/) const override {
    return 0;
  }
  double cost() const override { return 15; }

  void run(const StageCall& call) const override {
    ensure(!call.queue.on_gpu(), "noise is added on the CPU");
    const Rect& rect = call.output.rect();
    for (int band = 0; band < call.input.count; ++band) {
      for (int64_t y = rect.y; y < rect.bottom(); ++y) {
        for (int64_t x = rect.x; x < rect.right(); ++x) {
          *call.output[band].at(x, y) = *call.input[band].at(x, y) +
                                        sigma_ * standard_normal(random_bits(seed_ + band, x, y));
        }
      }
    }
  }

 private:
  float sigma_;
  std::uint64_t seed_;
};

}  // namespace

const Operation& noise_operation() {
  static const Operation operation{
      .name = "noise",
      .parameters = {{.name = "sigma", .highest = 1e30, .unit = "pixel values"},
                     {.name = "seed", .kind = Parameter::Kind::integer, .highest = INT32_MAX}},
      .make_stages = [](const Arguments& arguments, const ImageShape& /*input*/) -> Stages {
        return {std::make_shared<NoiseStage>(arguments.number("sigma"), arguments.integer("seed"))};
      }};
  return operation;
}

}  // namespace halotile
