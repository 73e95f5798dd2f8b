#include "datasets/noise.h"

#include <cmath>
#include <numbers>

#include "core/error.h"

namespace halotile {
namespace {

// The output function of the SplitMix64 generator.
std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31U);
}

// Box and Muller's transform of two uniform numbers.
float standard_normal(std::uint64_t bits) {
  const float radius = static_cast<float>((bits >> 40U) + 1) * 0x1p-24F;
  const float turn = static_cast<float>(bits & 0xFFFFFFU) * 0x1p-24F;
  return std::sqrt(-2 * std::log(radius)) * std::cos(2 * std::numbers::pi_v<float> * turn);
}

class NoiseStage final : public Stage {
 public:
  NoiseStage(double sigma, int seed) : sigma_(static_cast<float>(sigma)), seed_(scramble(seed)) {}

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
        const std::uint64_t row = scramble(scramble(seed_ + band) + y);
        for (int64_t x = rect.x; x < rect.right(); ++x) {
          *call.output[band].at(x, y) =
              *call.input[band].at(x, y) + sigma_ * standard_normal(scramble(row + x));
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
