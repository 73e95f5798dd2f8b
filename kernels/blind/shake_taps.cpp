#include "kernels/blind/shake_taps.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/fft/fft.h"

namespace halotile {
namespace {

// Penalties on the taps' squares and on their squared differences, as shares of A's diagonal.
constexpr float kRidge = 0.015F;
constexpr float kSmoothing = 0.015F;
constexpr int kIterations = 30;

constexpr float kFaint = 0.07F;   // As a share of the largest tap.
constexpr float kSpeck = 0.025F;  // As a share of all the light.

struct Point {
  double x = 0;
  double y = 0;
};

template <typename Visit>
void for_each_tap(const Rect& rect, const Visit& visit) {
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    for (int64_t x = rect.x; x < rect.right(); ++x) visit(x, y);
  }
}

void regularise(PsfEquations& equations) {
  float* middle = &equations.autocorrelation[equations.autocorrelation.size() / 2];
  const int64_t row = equations.offsets().width;
  const float smoothing = kSmoothing * *middle;
  *middle += kRidge * *middle + 4 * smoothing;
  for (const int64_t neighbour : {-row, int64_t{-1}, int64_t{1}, row})
    middle[neighbour] -= smoothing;
}

// Minimises k' A k - 2 b' k over taps that are not negative, by accelerated projected gradients.
std::vector<float> least_squares(const PsfEquations& equations, std::vector<float> taps) {
  const Size size = equations.size;
  const Size offsets = equations.offsets();
  const Size domain{fft_length(offsets.width), fft_length(offsets.height)};
  const Fft& fft = Fft::of(domain, Queue{});
  std::vector<std::byte> work(Fft::work_bytes(domain, false));
  std::vector<float> padded(domain.area());
  std::vector<Complex> spectrum(spectrum_size(domain).area());
  const auto transform = [&](const std::vector<float>& values, Size own) {
    std::ranges::fill(padded, 0.0F);
    for (int64_t y = 0; y < own.height; ++y) {
      std::copy_n(&values[y * own.width], own.width, &padded[y * domain.width]);
    }
    fft.forward(padded.data(), spectrum.data(), work.data(), Queue{});
  };
  transform(equations.autocorrelation, offsets);
  const std::vector<Complex> gains = spectrum;
  const float largest = std::sqrt(squared(std::ranges::max(gains, {}, squared)));
  if (!(largest > 1e-12F)) return taps;

  std::vector<float> ahead = taps;
  for (int i = 0; i < kIterations; ++i) {
    transform(ahead, size);
    std::ranges::transform(spectrum, gains, spectrum.begin(), times);
    fft.inverse(spectrum.data(), padded.data(), work.data(), Queue{});
    const float momentum = static_cast<float>(i) / static_cast<float>(i + 3);
    for_each_tap(Rect::of(size), [&](int64_t x, int64_t y) {
      const int64_t at = y * size.width + x;
      const float product = padded[(y + size.height - 1) * domain.width + x + size.width - 1] /
                            static_cast<float>(domain.area());
      const float next = greater(ahead[at] + (equations.correlation[at] - product) / largest, 0);
      ahead[at] = next + momentum * (next - std::exchange(taps[at], next));
    });
  }
  return taps;
}

// Drops the faint taps, and then each patch of touching taps that holds little of the light.
std::vector<double> without_specks(const std::vector<float>& taps, Size size) {
  const float faint = kFaint * std::ranges::max(taps);
  std::vector<float> left = taps;
  for (float& tap : left) tap = tap > faint ? tap : 0;
  const float least = kSpeck * std::accumulate(left.begin(), left.end(), 0.0F);
  std::vector<double> kept(taps.size());
  for (int64_t first = 0; first < size.area(); ++first) {
    if (std::exchange(left[first], 0) == 0) continue;
    std::vector<int64_t> patch{first};
    float light = 0;
    for (size_t i = 0; i < patch.size(); ++i) {
      light += taps[patch[i]];
      const Rect tap{patch[i] % size.width, patch[i] / size.width, 1, 1};
      for_each_tap(tap.grown(1).clipped(Rect::of(size)), [&](int64_t x, int64_t y) {
        if (std::exchange(left[y * size.width + x], 0) > 0) patch.push_back(y * size.width + x);
      });
    }
    for (const int64_t at : patch) kept[at] = light >= least ? taps[at] : 0;
  }
  return kept;
}

template <typename Visit>
void for_each_light(const Psf& psf, const Visit& visit) {
  for_each_tap(Rect::of(psf.size), [&](int64_t x, int64_t y) {
    const float tap = psf.taps[y * psf.size.width + x];
    if (tap > 0) visit(Point{static_cast<double>(x), static_cast<double>(y)}, tap);
  });
}

Point centre_of(const Psf& psf) {
  Point sum;
  for_each_light(psf, [&](Point at, float tap) { sum = {sum.x + tap * at.x, sum.y + tap * at.y}; });
  return sum;
}

Psf resampled(const Psf& psf, Point centre, double factor, int64_t margin, int64_t largest_side) {
  Point extent;
  for_each_light(psf, [&](Point at, float /*tap*/) {
    extent = {std::max(extent.x, std::abs(at.x - centre.x)),
              std::max(extent.y, std::abs(at.y - centre.y))};
  });
  const Size half =
      Size{std::lround(factor * extent.x) + margin, std::lround(factor * extent.y) + margin}
          .clipped({largest_side / 2, largest_side / 2});
  const Rect rect{-half.width, -half.height, 2 * half.width + 1, 2 * half.height + 1};
  std::vector<double> values;
  for_each_tap(rect, [&](int64_t x, int64_t y) {
    const Point at{centre.x + static_cast<double>(x) / factor,
                   centre.y + static_cast<double>(y) / factor};
    const Rect near{std::lround(std::floor(at.x)), std::lround(std::floor(at.y)), 2, 2};
    double& value = values.emplace_back(0);
    for_each_tap(near.clipped(Rect::of(psf.size)), [&](int64_t column, int64_t row) {
      value += psf.taps[row * psf.size.width + column] *
               (1 - std::abs(at.x - static_cast<double>(column))) *
               (1 - std::abs(at.y - static_cast<double>(row)));
    });
  });
  // All the light may lie beyond the largest side.
  if (std::ranges::max(values) == 0) values[values.size() / 2] = 1;
  return Psf::normalised(rect.size(), values);
}

}  // namespace

Psf solve_for_psf(PsfEquations equations, const Psf& psf) {
  regularise(equations);
  const std::vector<double> taps = without_specks(least_squares(equations, psf.taps), psf.size);
  return std::ranges::max(taps) > 0 ? Psf::normalised(psf.size, taps) : psf;
}

Psf enlarged_psf(const Psf& psf, double factor, int64_t margin, int64_t largest_side) {
  return resampled(psf, centre_of(psf), factor, margin, largest_side);
}

Psf centred_psf(const Psf& psf) {
  const Point centre = centre_of(psf);
  return resampled(psf, {std::round(centre.x), std::round(centre.y)}, 1, 0, kMaxPsfSide);
}

}  // namespace halotile
