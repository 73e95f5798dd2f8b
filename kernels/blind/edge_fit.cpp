#include "kernels/blind/edge_fit.h"

#include <algorithm>
#include <functional>

#include "kernels/filter/gaussian.h"

namespace halotile {
namespace {

constexpr Size kWindow{kSpectrumSide, kSpectrumSide};
constexpr int64_t kOneKeptIn = 100;
constexpr int64_t kOneSteepIn = 1000;

// The variance of the smoothing that a central difference itself adds, in pixels squared.
constexpr double kDifference = 1.0 / 3;

// Thin lines make the blur seem too small: by up to this variance, in a satellite scene at the
// smallest scale.
constexpr double kAllowance = 0.5;
// The wider the blur, the more of a scene's shapes are thin beside it. From the first width to the
// second, the bound is therefore raised by up to this share.
constexpr double kNarrowBlur = 1.4;
constexpr double kWideBlur = 1.8;
constexpr double kWideAllowance = 0.18;

}  // namespace

EdgeFit::EdgeFit(double expected) : scale_(std::clamp(expected / 2.5, 1.0, 8.0)) {
  for (int i = 0; i < 2; ++i) {
    taps_.at(i) = gaussian_taps(std::sqrt(std::pow((i + 1) * scale_, 2) - kDifference));
  }
}

std::size_t EdgeFit::scratch_bytes() const {
  return Planes<float>::padded_elements(kWindow, 3) * sizeof(float) +
         gaussian_scratch_bytes(kWindow, static_cast<int>(taps_[1].size()) - 1, false);
}

void EdgeFit::add(const SpectrumWindow& window, std::byte* scratch) {
  const Rect& rect = window.pixels.rect;
  const Rect smooth = rect.grown(1 - std::ssize(taps_[1]));
  const Rect inner = smooth.grown(-1);
  if (inner.empty()) return;
  const auto planes = Planes<float>::padded(reinterpret_cast<float*>(scratch), rect, 3);
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    for (int64_t x = rect.x; x < rect.right(); ++x) {
      const float value = *window.pixels.at(x, y);
      *planes[0].at(x, y) = value >= window.most ? kInvalid : limited(value / window.unit, 1e9F);
    }
  }
  for (int i = 0; i < 2; ++i) {
    const Plane<float> f = planes[1].cropped(smooth);
    run_gaussian(
        {planes[0].view(), {}, f, taps_.at(i), true, reinterpret_cast<std::byte*>(planes[3].data)},
        Queue{});
    float* slopes = planes[2].data;
    int64_t count = 0;
    for (int64_t y = inner.y; y < inner.bottom(); ++y) {
      for (int64_t x = inner.x; x < inner.right(); ++x) {
        const float dx = *f.at(x + 1, y) - *f.at(x - 1, y);
        const float dy = *f.at(x, y + 1) - *f.at(x, y - 1);
        if (is_valid(dx + dy)) slopes[count++] = dx * dx + dy * dy;
      }
    }
    float* kept = slopes + ceil_div(count, kOneKeptIn);
    std::nth_element(slopes, kept, slopes + count, std::greater());
    steepest_.at(i).insert(steepest_.at(i).end(), slopes, kept);
    if (i == 0) pixels_ += count;
  }
}

void EdgeFit::add(const EdgeFit& other) {
  for (int i = 0; i < 2; ++i)
    std::ranges::copy(other.steepest_.at(i), std::back_inserter(steepest_.at(i)));
  pixels_ += other.pixels_;
}

double EdgeFit::widest_blur() const {
  if (pixels_ == 0) return INFINITY;
  const auto steep = [&](std::vector<float> slopes) -> double {
    const auto rank = slopes.begin() + pixels_ / kOneSteepIn;
    std::ranges::nth_element(slopes, rank, std::greater());
    return *rank;
  };
  // The ratio of the squared slopes is (b^2 + 4 s^2) / (b^2 + s^2).
  const double ratio = steep(steepest_[0]) / steep(steepest_[1]);
  if (!(ratio > 1)) return INFINITY;
  const double blur = scale_ * std::sqrt(std::max((4 - ratio) / (ratio - 1), 0.0) + kAllowance);
  const double wideness = std::clamp((blur - kNarrowBlur) / (kWideBlur - kNarrowBlur), 0.0, 1.0);
  return blur * (1 + kWideAllowance * wideness);
}

}  // namespace halotile
