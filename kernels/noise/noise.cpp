#include "kernels/noise/noise.h"

#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/denoise/dct8.h"

namespace halotile {
namespace {

// Returns the Gaussian's taps, scaled so that smoothing preserves the level of white noise.
std::vector<double> smoothing_taps(double grain) {
  const int64_t radius = std::lround(4 * grain);
  std::vector<double> taps;
  for (int64_t offset = -radius; offset <= radius; ++offset) {
    taps.push_back(offset == 0 ? 1
                               : std::exp(-0.5 * std::pow(static_cast<double>(offset) / grain, 2)));
  }
  const double length = std::sqrt(std::inner_product(taps.begin(), taps.end(), taps.begin(), 0.0));
  for (double& tap : taps) tap /= length;
  return taps;
}

// The output function of the SplitMix64 generator.
std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31U);
}

}  // namespace

double least_level(const Noise& noise) {
  return std::max(noise.level / 5, std::sqrt(3.0 / 8) * std::abs(noise.shot));
}

double level_at(const Noise& noise, double value) {
  if (noise.shot == 0) return noise.level;
  const double variance =
      noise.level * noise.level + noise.shot * (value - noise.brightness + 3.0 / 8 * noise.shot);
  return std::max(std::sqrt(std::max(variance, 0.0)), least_level(noise));
}

std::vector<BandGroup> band_groups(int bands) {
  const auto count = static_cast<int>(ceil_div(bands, kLargestBandGroup));
  std::vector<BandGroup> groups;
  for (int i = 0, first = 0; i < count; first += groups[i++].count) {
    groups.push_back({first, (bands + i) / count});
  }
  return groups;
}

std::size_t band_analysis_bytes(int bands) {
  const std::size_t side = std::min(bands, kLargestBandGroup);
  return 8 * side * (side + 64) * sizeof(double);
}

std::array<double, 8> noise_profile(double grain) {
  // Each pixel of white noise contributes a shifted copy of the taps, and the variances of these
  // independent contributions add up.
  const std::vector<double> taps = smoothing_taps(grain);
  std::array<double, 8> profile{};
  for (int64_t first = 1 - std::ssize(taps); first < dct8::kSide; ++first) {
    dct8::Run run;
    for (int i = 0; i < dct8::kSide; ++i) {
      run[i] = i >= first && i - first < std::ssize(taps) ? static_cast<float>(taps[i - first]) : 0;
    }
    dct8::forward(run);
    for (int i = 0; i < dct8::kSide; ++i) profile.at(i) += run[i] * run[i];
  }
  return profile;
}

double noise_power(double grain, double frequency) {
  const std::vector<double> taps = smoothing_taps(grain);
  const int64_t radius = std::ssize(taps) / 2;
  double gain = 0;
  for (int64_t offset = -radius; offset <= radius; ++offset) {
    gain += taps[radius + offset] * std::cos(frequency * static_cast<double>(offset));
  }
  return gain * gain;
}

std::uint64_t random_bits(std::uint64_t seed, int64_t x, int64_t y) {
  return scramble(scramble(scramble(seed) + y) + x);
}

void draw_noise(const Plane<float>& plane, double grain, std::uint64_t seed) {
  const std::vector<double> taps = smoothing_taps(grain);
  const int64_t count = std::ssize(taps);
  const Rect& rect = plane.rect;
  std::vector<float> white(rect.width + count - 1);
  for (int64_t y = rect.y; y < rect.bottom(); ++y) std::fill_n(plane.at(rect.x, y), rect.width, 0);

  std::vector<float> smoothed(rect.width);
  for (int64_t row = rect.y; row < rect.bottom() + count - 1; ++row) {
    for (int64_t i = 0; i < std::ssize(white); ++i) {
      white[i] = (random_bits(seed, rect.x + i, row) & 1U) != 0 ? 1 : -1;
    }
    std::ranges::fill(smoothed, 0);
    for (int64_t k = 0; k < count; ++k) {
      const auto tap = static_cast<float>(taps[k]);
      for (int64_t i = 0; i < rect.width; ++i) smoothed[i] += tap * white[i + k];
    }
    for (int64_t y = std::max(rect.y, row - count + 1); y <= row && y < rect.bottom(); ++y) {
      const auto tap = static_cast<float>(taps[row - y]);
      float* to = plane.at(rect.x, y);
      for (int64_t i = 0; i < rect.width; ++i) to[i] += tap * smoothed[i];
    }
  }
}

}  // namespace halotile
