#include "kernels/repair/stripe_spectrum.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "core/rect.h"

namespace halotile {
namespace {

using Spectrum = std::vector<std::complex<double>>;

constexpr int kMostWaves = 32;
constexpr int kFewestPeriods = 8;
constexpr double kProminence = 30;  // Noise reaches this many times its median once in a billion.

Spectrum padded_spectrum(std::vector<double> values, size_t times) {
  values.resize(std::bit_ceil(times * values.size()));
  Spectrum spectrum;
  Eigen::FFT<double>().fwd(spectrum, values);
  return spectrum;
}

std::complex<double> wave_in(const std::vector<double>& values, double frequency) {
  const std::complex<double> turn = std::polar(1.0, -frequency);
  std::complex<double> sum = 0;
  std::complex<double> phase = 1;
  for (const double value : values) {
    sum += value * phase;
    phase *= turn;
  }
  return sum;
}

// Returns the frequency of the strongest peak that stands out from those around it, or zero.
double prominent_frequency(const std::vector<double>& steps, double variance) {
  const Spectrum spectrum = padded_spectrum(steps, 2);
  const int64_t half = std::ssize(spectrum) / 2;
  const int64_t fine = ceil_div(std::ssize(spectrum), std::ssize(steps));
  double strongest = kProminence * variance * static_cast<double>(steps.size());
  int64_t best = 0;
  std::vector<double> around;
  for (int64_t bin = kFewestPeriods * fine; bin <= half; ++bin) {
    if (std::norm(spectrum[bin]) <= strongest) continue;
    around.clear();
    for (int64_t other = std::max(bin - 24 * fine, fine); other <= std::min(bin + 24 * fine, half);
         other += fine)
      around.push_back(std::norm(spectrum[other]));
    std::ranges::nth_element(around, around.begin() + std::ssize(around) / 2);
    if (std::norm(spectrum[bin]) < kProminence * around[around.size() / 2]) continue;
    strongest = std::norm(spectrum[bin]);
    best = bin;
  }
  double width = std::numbers::pi / static_cast<double>(half);
  double frequency = width * static_cast<double>(best);
  for (int round = 0; best > 0 && best < half && round < 8; ++round) {
    width /= 2;
    const auto power = [&](double at) { return std::norm(wave_in(steps, at)); };
    frequency = std::ranges::max({frequency, frequency - width, frequency + width}, {}, power);
  }
  return frequency;
}

}  // namespace

std::vector<double> take_banding(std::vector<double>& steps, double variance) {
  std::vector<double> banding(steps.size() + 1);
  for (int wave = 0; wave < kMostWaves; ++wave) {
    const double frequency = prominent_frequency(steps, variance);
    if (frequency == 0) break;
    const auto count = static_cast<double>(steps.size());
    // Near the highest frequency, a wave and its mirror image are one.
    const double mirrors = (std::numbers::pi - frequency) * count < 2 ? 1 : 2;
    const std::complex<double> of_steps = wave_in(steps, frequency) * mirrors / count;
    const std::complex<double> of_lines = of_steps / (std::polar(1.0, frequency) - 1.0);
    for (size_t i = 0; i < banding.size(); ++i) {
      const std::complex<double> phase = std::polar(1.0, frequency * static_cast<double>(i));
      banding[i] += (of_lines * phase).real();
      if (i < steps.size()) steps[i] -= (of_steps * phase).real();
    }
  }
  return banding;
}

void flatten_spectrum(std::vector<double>& stripes) {
  Spectrum spectrum = padded_spectrum(stripes, 2);
  const int64_t size = std::ssize(spectrum);
  const int64_t bins = size / 2 + 1;
  std::vector<double> sums(bins + 1);
  for (int64_t bin = 0; bin < bins; ++bin) sums[bin + 1] = sums[bin] + std::norm(spectrum[bin]);
  const auto mean_power = [&](int64_t from, int64_t to) {
    from = std::max<int64_t>(from, 0);
    to = std::min(to, bins);
    return (sums[to] - sums[from]) / static_cast<double>(to - from);
  };
  const double flat = 1.25 * mean_power(bins / 3, bins);
  for (int64_t i = 0; i < size; ++i) {
    const int64_t bin = std::min(i, size - i);
    const int64_t reach = std::max(2 * size / std::ssize(stripes), 2 * bin / 5);
    const double power = mean_power(bin - reach, bin + reach + 1);
    if (power > flat) spectrum[i] *= flat / power;
  }
  std::vector<double> padded;
  Eigen::FFT<double>().inv(padded, spectrum);
  std::copy_n(padded.begin(), stripes.size(), stripes.begin());
}

}  // namespace halotile
