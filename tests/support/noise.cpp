#include "tests/support/noise.h"

#include <cmath>
#include <random>

#include "tests/support/references.h"

namespace halotile::test {

Image with_noise(const Image& clean, int bands, double level, double grain, double shared) {
  std::mt19937 random(1);
  const auto draw = [&] {
    Image white(clean.size(), 1);
    white.fill(0, [&](int64_t, int64_t) { return std::normal_distribution()(random); });
    const Image smooth = grain > 0 ? reference_gaussian(white, grain, Border::reflect) : white;
    const double rms = rms_difference(smooth, Image(clean.size(), 1));
    white.fill(0, [&](int64_t x, int64_t y) { return smooth.at(0, x, y) * level / rms; });
    return white;
  };
  const Image common = draw();
  Image noisy(clean.size(), bands);
  for (int band = 0; band < bands; ++band) {
    const Image own = draw();
    noisy.fill(band, [&](int64_t x, int64_t y) {
      return clean.at(band % clean.planes(), x, y) + std::sqrt(shared) * common.at(0, x, y) +
             std::sqrt(1 - shared) * own.at(0, x, y);
    });
  }
  return noisy;
}

Image with_shot_noise(const Image& clean, double photon) {
  std::mt19937 random(1);
  Image noisy(clean.size(), 1);
  noisy.fill(0, [&](int64_t x, int64_t y) {
    return photon * std::poisson_distribution(clean.at(0, x, y) / photon + 1e-9)(random);
  });
  return noisy;
}

}  // namespace halotile::test
