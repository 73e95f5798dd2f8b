#include "kernels/blind/unexplained.h"

#include <algorithm>

namespace halotile {
namespace {

constexpr int64_t kSide = kSpectrumSide;

// Frequencies are binned in squares of this side, which is about the width of the window's spectral
// leakage.
constexpr int64_t kPool = 4;
constexpr Size kPools{ceil_div(kPowerSize.width, kPool), kSide / kPool};

// The factor by which a sharp scene's gradient spectrum may exceed its level at low frequencies.
// For fields of trees or printed text, the factor is five to nine.
constexpr double kLargestRise = 10;

// A pattern, such as lines of print, exceeds that factor, but only in a few peaks. Up to this many
// peaks are ignored.
constexpr int64_t kMostPeaks = kPools.area() / 100;

struct Pool {
  double count = 0;
  double power = 0;
  double noise = 0;
  double gain = 0;  // The PSF's largest squared gain in this bin.
  double frequency = 0;
};

std::vector<Pool> pooled(const Spectrum& spectrum, const Psf& psf) {
  const Power gains = power_of(psf);
  std::vector<Pool> pools(kPools.area());
  for_each_frequency([&](int64_t index, Frequency w) {
    Pool& pool =
        pools[index / kPowerSize.width / kPool * kPools.width + index % kPowerSize.width / kPool];
    pool.count += 1;
    pool.power += spectrum.power[index];
    pool.noise += spectrum.noise[index];
    pool.gain = std::max<double>(pool.gain, gains[index]);
    pool.frequency = std::max(pool.frequency, w.length());
  });
  return pools;
}

}  // namespace

double unexplained_noise(const Spectrum& spectrum, const Psf& psf) {
  const std::vector<Pool> pools = pooled(spectrum, psf);
  double passed = 0;
  double room = 0;
  for (const Pool& pool : pools) {
    if (pool.frequency > 0.4) continue;
    passed += pool.power;
    room += pool.count * pool.gain;
  }
  const double ceiling = kLargestRise * passed / room;

  double unexplained = 0;
  double noise = 0;
  int64_t peaks = 0;
  for (const Pool& pool : pools) {
    const double most = ceiling * pool.count * pool.gain;
    if (pool.power <= 2 * most) continue;
    unexplained += pool.power - most;
    noise += pool.noise;
    if (pool.power > 2 * (most + pool.noise)) ++peaks;
  }
  return peaks > kMostPeaks && noise > 0 ? std::sqrt(std::max(unexplained / noise, 1.0)) : 1;
}

}  // namespace halotile
