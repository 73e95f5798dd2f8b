#include "kernels/blind/spectrum.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace halotile {
namespace {

constexpr int64_t kSide = kSpectrumSide;
constexpr Size kSize{kSide, kSide};

// The distance over which weights fade to zero near an unusable pixel, in pixels.
constexpr int kFade = 8;

struct Arrays {
  std::array<float, kSize.area()> values;
  std::array<float, kSize.area()> weights;
  std::array<float, kSize.area()> gradient;
  std::array<Complex, kPowerSize.area()> transformed;
};
static_assert(sizeof(Arrays) % 256 == 0, "the FFT's work area follows");

// Returns sample `index` of a Hann window of `count` samples.
float bell(int64_t index, int64_t count) {
  const double sine =
      std::sin(std::numbers::pi * static_cast<double>(index + 1) / static_cast<double>(count + 1));
  return static_cast<float>(sine * sine);
}

// Returns the autocorrelation of that window, on a circle of kSide lags.
std::array<float, kSide> bell_overlaps(int64_t count) {
  std::array<float, kSide> overlaps{};
  for (int64_t i = 0; i < kSide; ++i) {
    const double lag = static_cast<double>(std::min(i, kSide - i)) / static_cast<double>(count + 1);
    const double angle = 2 * std::numbers::pi * lag;
    if (lag >= 1) continue;
    overlaps.at(i) = static_cast<float>((1 - lag) * (2 + std::cos(angle)) / 3 +
                                        std::sin(angle) / (2 * std::numbers::pi));
  }
  return overlaps;
}

// Replaces a mask with weights that rise smoothly with the distance from the nearest unusable
// pixel. On entry, unusable pixels are zero and the others are kFade + 1.
void fade(float* distances, Size size) {
  for (const int64_t way : {1, -1}) {
    for (int64_t i = 0; i < size.area(); ++i) {
      const int64_t x = way > 0 ? i % size.width : size.width - 1 - i % size.width;
      const int64_t y = way > 0 ? i / size.width : size.height - 1 - i / size.width;
      float& here = distances[y * kSide + x];
      for (const auto& [dx, dy] : {std::pair{-1, 0}, {-1, -1}, {0, -1}, {1, -1}}) {
        if (!Rect::of(size).contains(x + way * dx, y + way * dy)) continue;
        here = std::min(here, (&here)[way * (dy * kSide + dx)] + 1);
      }
    }
  }
  // Starts a pixel late, because a gradient reads one pixel further.
  std::array<float, kFade + 2> ramp{};
  for (int step = 0; step < kFade; ++step) ramp.at(step + 2) = bell(step, 2 * kFade - 1);
  for (float& value : std::span(distances, kSize.area()))
    value = ramp.at(static_cast<size_t>(value));
}

// Power spectra along one axis: of unit-variance noise, and of the finite difference filter.
struct Gains {
  std::array<float, kSide> noise;
  std::array<float, kSide> difference;

  explicit Gains(double grain) {
    for (int64_t i = 0; i < kSide; ++i) {
      const double frequency = 2 * std::numbers::pi * static_cast<double>(i) / kSide;
      noise.at(i) = static_cast<float>(noise_power(grain, frequency));
      difference.at(i) = static_cast<float>(2 - 2 * std::cos(frequency));
    }
  }
};

}  // namespace

std::size_t Spectrum::scratch_bytes() { return sizeof(Arrays) + Fft::work_bytes(kSize, false); }

void Spectrum::add(const SpectrumWindow& window, std::byte* scratch) {
  auto& [values, weights, gradient, transformed] = *reinterpret_cast<Arrays*>(scratch);
  float* slopes = gradient.data();
  const Size size = window.pixels.rect.size();
  largest_window = Rect::of(largest_window).united(Rect::of(size)).size();
  const bool linear = window.light.white > 0;
  bool all_usable = true;
  weights.fill(0);
  for (int64_t y = 0; y < size.height; ++y) {
    for (int64_t x = 0, at = y * kSide; x < size.width; ++x, ++at) {
      const float stored = window.pixels.data[y * window.pixels.stride + x];
      const bool usable = stored > window.least && stored < window.most;
      const float value = linear ? window.light.to_linear(stored) : stored;
      values[at] = usable ? limited(value / window.unit, 1e9F) : 0;
      slopes[at] = usable && linear ? window.light.slope(stored, value) : 1;
      weights[at] = usable ? kFade + 1 : 0;
      all_usable = all_usable && usable;
    }
  }
  if (!all_usable) fade(weights.data(), size);

  std::array<float, kSide> across{};
  for (int64_t x = 0; x + 1 < size.width; ++x) across.at(x) = bell(x, size.width - 1);
  double noise_gain = 0;
  for (int64_t y = 0; y < size.height; ++y) {
    const float down =
        y + 1 < size.height ? bell(y, size.height - 1) / (all_usable ? kFade + 1 : 1) : 0;
    for (int64_t x = 0, at = y * kSide; x < size.width; ++x, ++at) {
      weights[at] *= down * across[x];
      pixels += weights[at] * weights[at];
      noise_gain += std::pow(weights[at] * slopes[at], 2);
    }
  }

  for (const int64_t step : {int64_t{1}, kSide}) {
    for (int64_t at = 0; at < kSize.area(); ++at) {
      gradient[at] = weights[at] > 0 ? weights[at] * (values[at + step] - values[at]) : 0;
    }
    Fft::of(kSize, Queue{})
        .forward(gradient.data(), transformed.data(), scratch + sizeof(Arrays), Queue{});
    for (int64_t at = 0; at < kPowerSize.area(); ++at) power[at] += squared(transformed[at]);
  }

  const Gains gains(window.noise.grain);
  const auto level =
      static_cast<float>(noise_gain * std::pow(std::min(window.noise.level / window.unit, 1e9), 2));
  for (int64_t y = 0; y < kSide; ++y) {
    for (int64_t x = 0; x < kPowerSize.width; ++x) {
      noise[y * kPowerSize.width + x] +=
          level * gains.noise[x] * gains.noise[y] * (gains.difference[x] + gains.difference[y]);
    }
  }
}

void Spectrum::add(const Spectrum& other) {
  std::ranges::transform(power, other.power, power.begin(), std::plus());
  std::ranges::transform(noise, other.noise, noise.begin(), std::plus());
  largest_window = Rect::of(largest_window).united(Rect::of(other.largest_window)).size();
  pixels += other.pixels;
}

Power power_of(const Psf& psf) {
  std::vector<float> taps(kSize.area());
  std::vector<Complex> transformed(kPowerSize.area());
  std::vector<std::byte> work(Fft::work_bytes(kSize, false));
  for (int64_t i = 0; i < psf.size.area(); ++i) {
    taps[i / psf.size.width % kSide * kSide + i % psf.size.width % kSide] += psf.taps[i];
  }
  Fft::of(kSize, Queue{}).forward(taps.data(), transformed.data(), work.data(), Queue{});
  Power power(kPowerSize.area());
  std::ranges::transform(transformed, power.begin(), squared);
  return power;
}

double Spectrum::periodic_share() const {
  constexpr int64_t kAround = 5;
  constexpr float kPeakOverMedian = 10;
  const double total = std::accumulate(power.begin(), power.end(), 1e-30);
  double in_peaks = 0;
  std::vector<float> around;
  for_each_frequency([&](int64_t index, Frequency /*w*/) {
    if (power[index] < total / static_cast<double>(power.size())) return;
    const Rect place{index % kPowerSize.width, index / kPowerSize.width + kSpectrumSide, 1, 1};
    const Rect near = place.grown(kAround).clipped({0, 0, kPowerSize.width, 3 * kSpectrumSide});
    around.clear();
    for (int64_t y = near.y; y < near.bottom(); ++y) {
      const float* row = &power[y % kSpectrumSide * kPowerSize.width];
      around.insert(around.end(), row + near.x, row + near.right());
    }
    std::ranges::nth_element(around, around.begin() + std::ssize(around) / 2);
    if (power[index] > kPeakOverMedian * around[around.size() / 2]) in_peaks += power[index];
  });
  return in_peaks / total;
}

Power Spectrum::gains_of(const Psf& psf) const {
  Power gains = power_of(psf);
  std::vector<float> lags(kSize.area());
  std::vector<Complex> transformed(kPowerSize.area());
  std::vector<std::byte> work(Fft::work_bytes(kSize, false));
  const Fft& fft = Fft::of(kSize, Queue{});
  std::ranges::transform(gains, transformed.begin(),
                         [](float gain) { return Complex{gain / kSize.area(), 0}; });
  fft.inverse(transformed.data(), lags.data(), work.data(), Queue{});
  const auto across = bell_overlaps(largest_window.width - 1);
  const auto down = bell_overlaps(largest_window.height - 1);
  for (int64_t i = 0; i < kSize.area(); ++i) lags[i] *= across[i % kSide] * down[i / kSide];
  fft.forward(lags.data(), transformed.data(), work.data(), Queue{});
  std::ranges::transform(transformed, gains.begin(),
                         [](Complex value) { return std::max(value.real, 1e-7F); });
  return gains;
}

}  // namespace halotile
