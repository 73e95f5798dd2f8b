#include "kernels/blind/motion_fit.h"

#include <algorithm>
#include <numeric>

#include "core/host_buffer.h"

namespace halotile {
namespace {

constexpr int64_t kSide = kSpectrumSide;

// The sigma of the Gaussian that tapers the spectrum, in radians per pixel. Higher frequencies hold
// little but noise.
constexpr double kBandwidth = 1.2;

constexpr size_t kDips = 4;

class Cepstrum {
 public:
  explicit Cepstrum(const Power& power) : values_(kSide * kSide * sizeof(float)) {
    // The isotropic part of the spectrum comes from the scene or the lens, so it is subtracted.
    const double floor =
        1e-4 * std::accumulate(power.begin(), power.end(), 0.0) / kPowerSize.area() + 1e-30;
    const auto ring = [](Frequency w) {
      return std::lround(w.length() * kSide / (2 * std::numbers::pi));
    };
    std::vector<double> sums(kSide);
    std::vector<double> counts(kSide);
    for_each_frequency([&](int64_t index, Frequency w) {
      sums[ring(w)] += std::log(power[index] + floor);
      counts[ring(w)] += 1;
    });
    const HostBuffer spectrum(kPowerSize.area() * sizeof(Complex));
    const HostBuffer work(Fft::work_bytes({kSide, kSide}, false));
    auto* logarithms = reinterpret_cast<Complex*>(spectrum.data());
    logarithms[0] = {};
    for_each_frequency([&](int64_t index, Frequency w) {
      const double excess = std::log(power[index] + floor) - sums[ring(w)] / counts[ring(w)];
      logarithms[index] = {
          static_cast<float>(excess * std::exp(-0.5 * std::pow(w.length() / kBandwidth, 2))), 0};
    });
    Fft::of({kSide, kSide}, Queue{})
        .inverse(logarithms, reinterpret_cast<float*>(values_.data()), work.data(), Queue{});
  }

  // Returns the value at an offset from the origin, with y pointing up.
  double at(int64_t x, int64_t y) const {
    return reinterpret_cast<const float*>(
        values_.data())[(kSide - y) % kSide * kSide + (kSide + x) % kSide];
  }

  // Calls visit(x, y, distance) over the upper half of the cepstrum. The lower half is symmetric.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (int64_t y = 0; y < kSide / 2; ++y) {
      for (int64_t x = 1 - kSide / 2; x < kSide / 2; ++x) visit(x, y, std::sqrt(x * x + y * y));
    }
  }

 private:
  HostBuffer values_;
};

struct Dip {
  int64_t x = 0;
  int64_t y = 0;
  double depth = 0;
};

// Random dips get shallower with distance, so depths are scaled to compensate.
std::vector<Dip> deepest_dips(const Cepstrum& cepstrum) {
  std::vector<Dip> dips;
  cepstrum.for_each([&](int64_t x, int64_t y, double distance) {
    if (distance < kShortestMotion || distance > kLongestMotion || (y == 0 && x < 0)) return;
    for (int i = 0; i < 9; ++i) {
      if (cepstrum.at(x + i % 3 - 1, y + i / 3 - 1) < cepstrum.at(x, y)) return;
    }
    dips.push_back({x, y, -cepstrum.at(x, y) * std::sqrt(distance)});
  });
  std::ranges::stable_sort(dips, std::greater(), &Dip::depth);
  dips.resize(std::min(dips.size(), kDips));
  return dips;
}

// Locates the dip to a fraction of a pixel, as the minimum of a paraboloid through it and its
// neighbours.
MotionFit refined(const Dip& dip, const Cepstrum& cepstrum) {
  const auto at = [&](int64_t dx, int64_t dy) { return cepstrum.at(dip.x + dx, dip.y + dy); };
  const double slope_x = (at(1, 0) - at(-1, 0)) / 2;
  const double slope_y = (at(0, 1) - at(0, -1)) / 2;
  const double xx = at(1, 0) - 2 * at(0, 0) + at(-1, 0);
  const double yy = at(0, 1) - 2 * at(0, 0) + at(0, -1);
  const double xy = (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 4;
  const double determinant = xx * yy - xy * xy;
  const auto step = [&](double amount) {
    return determinant > 0 ? std::clamp(amount / determinant, -1.0, 1.0) : 0;
  };
  const double x = static_cast<double>(dip.x) + step(xy * slope_y - yy * slope_x);
  const double y = static_cast<double>(dip.y) + step(xy * slope_x - xx * slope_y);
  return {std::hypot(x, y), std::fmod(std::atan2(y, x) * 180 / std::numbers::pi + 180, 180)};
}

}  // namespace

std::vector<MotionFit> fit_motions(const Spectrum& spectrum) {
  const Cepstrum cepstrum(spectrum.power);
  std::vector<MotionFit> motions;
  for (const Dip& dip : deepest_dips(cepstrum)) motions.push_back(refined(dip, cepstrum));
  return motions;
}

}  // namespace halotile
