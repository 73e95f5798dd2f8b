#include "kernels/blind/unexplained.h"

#include <algorithm>

namespace halotile {
namespace {

constexpr int64_t kSide = kSpectrumSide;

// Frequencies are binned in squares of this side, which is about the width of the window's spectral
// leakage.
constexpr int64_t kPool = 4;
// A noise floor takes larger bins, whose power varies less by chance.
constexpr int64_t kFloorPool = 8;

constexpr Size pools_of(int64_t side) { return {ceil_div(kPowerSize.width, side), kSide / side}; }

// The factor by which a sharp scene's gradient spectrum may exceed its level at low frequencies.
// For fields of trees or printed text, the factor is five to nine.
constexpr double kLargestRise = 10;

// A pattern, such as lines of print, exceeds that factor, but only in a few peaks. Up to this many
// peaks are ignored.
constexpr int64_t kMostPeaks = pools_of(kPool).area() / 100;

// A bin belongs to the floor if the scene can be expected to give it at most this share of its
// power.
constexpr double kFaint = 0.25;
constexpr size_t kFewestFloorPools = 50;

struct Pool {
  double count = 0;
  double power = 0;
  double noise = 0;
  double gain = 0;   // The PSF's largest squared gain in this bin.
  double gains = 0;  // The sum of its squared gains.
  double frequency = 0;
};

std::vector<Pool> pooled(const Spectrum& spectrum, const Psf& psf, int64_t side) {
  const Power gains = power_of(psf);
  const Size grid = pools_of(side);
  std::vector<Pool> pools(grid.area());
  for_each_frequency([&](int64_t index, Frequency w) {
    Pool& pool =
        pools[index / kPowerSize.width / side * grid.width + index % kPowerSize.width / side];
    pool.count += 1;
    pool.power += spectrum.power[index];
    pool.noise += spectrum.noise[index];
    pool.gain = std::max<double>(pool.gain, gains[index]);
    pool.gains += gains[index];
    pool.frequency = std::max(pool.frequency, w.length());
  });
  return pools;
}

// Returns the sharp scene's power at each low frequency.
double scene_power(const std::vector<Pool>& pools) {
  double passed = 0;
  double room = 0;
  for (const Pool& pool : pools) {
    if (pool.frequency > 0.4) continue;
    passed += pool.power;
    room += pool.count * pool.gain;
  }
  return passed / room;
}

}  // namespace

double unexplained_noise(const Spectrum& spectrum, const Psf& psf) {
  const std::vector<Pool> pools = pooled(spectrum, psf, kPool);
  const double ceiling = kLargestRise * scene_power(pools);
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

std::optional<NoiseFloor> noise_floor(const Spectrum& spectrum, const Psf& psf) {
  const double scene = scene_power(pooled(spectrum, psf, kPool));
  std::vector<double> ratios;
  for (const Pool& pool : pooled(spectrum, psf, kFloorPool)) {
    if (pool.noise > 0 && scene * pool.gains < kFaint * pool.power)
      ratios.push_back(std::sqrt(pool.power / pool.noise));
  }
  if (ratios.size() < kFewestFloorPools) return std::nullopt;
  std::ranges::sort(ratios);
  const auto at = [&](size_t percent) { return ratios[ratios.size() * percent / 100]; };
  return NoiseFloor{at(15), at(50), at(85)};
}

}  // namespace halotile
