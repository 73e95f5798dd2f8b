#include "kernels/blind/overshoot.h"

#include <cfloat>

#include "kernels/deblur/deblur.h"

namespace halotile {
namespace {

constexpr Size kWindow{kSpectrumSide, kSpectrumSide};
constexpr std::size_t kResultBytes = Planes<float>::padded_elements(kWindow, 1) * sizeof(float);

// All in units of the range. The weight is heavy, so that noise cannot overshoot.
constexpr double kWeight = 2e-3;
constexpr double kEpsilon = 0.02;
constexpr float kFar = 0.5F;

}  // namespace

std::size_t Overshoot::scratch_bytes() const {
  return kResultBytes + deblur_scratch_bytes(deblur_domain(kWindow, psf_->size, DeblurPrior::tv),
                                             DeblurPrior::tv, false);
}

void Overshoot::add(const SpectrumWindow& window, std::byte* scratch) {
  const Rect& rect = window.pixels.rect;
  const auto result = Planes<float>::padded(reinterpret_cast<float*>(scratch), rect, 1);
  const DeblurBand band{kWeight * window.unit, window.unit, kEpsilon * window.unit};
  run_deblur({.input = {window.pixels, 0, 1},
              .output = result,
              .psf = psf_,
              .bands = {&band, 1},
              .method = {.iterations = 10},
              .domain = deblur_domain(rect.size(), psf_->size, DeblurPrior::tv),
              .holes = true,
              .scratch = scratch + kResultBytes},
             Queue{});
  float least = FLT_MAX;
  float most = -FLT_MAX;
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    for (const float value : std::span(window.pixels.at(rect.x, y), rect.width)) {
      least = lesser(least, value);
      most = greater(most, value);
    }
  }
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    for (const float value : std::span(result[0].at(rect.x, y), rect.width)) {
      valid_ += is_valid(value) ? 1 : 0;
      beyond_ += value < least - kFar * window.unit || value > most + kFar * window.unit ? 1 : 0;
    }
  }
}

void Overshoot::add(const Overshoot& other) {
  valid_ += other.valid_;
  beyond_ += other.beyond_;
}

}  // namespace halotile
