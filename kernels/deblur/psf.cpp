#include "kernels/deblur/psf.h"

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace halotile {
namespace {

// Samples value(along, across) on axes rotated by `degrees`, up to `radius` from the centre, and
// drops the outer rows and columns that are all zero.
template <typename Value>
Psf sampled(int64_t radius, double degrees, const Value& value) {
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  const auto at = [&](int64_t column, int64_t row) {
    const auto x = static_cast<double>(column);
    const auto up = static_cast<double>(-row);
    const double found = value(x * cosine + up * sine, up * cosine - x * sine);
    return found > 1e-9 ? found : 0;
  };
  Size half;
  for (int64_t y = -radius; y <= radius; ++y) {
    for (int64_t x = -radius; x <= radius; ++x) {
      if (at(x, y) > 0) half = {std::max(half.width, x), std::max(half.height, y)};
    }
  }
  std::vector<double> values;
  for (int64_t y = -half.height; y <= half.height; ++y) {
    for (int64_t x = -half.width; x <= half.width; ++x) values.push_back(at(x, y));
  }
  return Psf::normalised({2 * half.width + 1, 2 * half.height + 1}, values);
}

}  // namespace

Psf Psf::normalised(Size size, const std::vector<double>& values) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  Psf psf{size, {}};
  for (const double value : values) psf.taps.push_back(static_cast<float>(value / sum));
  return psf;
}

namespace {

// Returns the means of x, of y and of their squares' sum, from the PSF's corner.
std::array<double, 3> moments_of(const Psf& psf) {
  std::array<double, 3> sums{};
  for (int64_t i = 0; i < psf.size.area(); ++i) {
    const auto [y, x] = std::div(i, psf.size.width);
    sums[0] += psf.taps[i] * static_cast<double>(x);
    sums[1] += psf.taps[i] * static_cast<double>(y);
    sums[2] += psf.taps[i] * static_cast<double>(x * x + y * y);
  }
  return sums;
}

}  // namespace

std::pair<double, double> Psf::centre() const {
  const auto [x, y, squares] = moments_of(*this);
  const Size middle{size.width / 2, size.height / 2};
  return {x - static_cast<double>(middle.width), y - static_cast<double>(middle.height)};
}

double Psf::width() const {
  const auto [x, y, squares] = moments_of(*this);
  return std::sqrt(std::max(squares - x * x - y * y, 0.0));
}

double Psf::skirt() const {
  const float peak = std::ranges::max(taps);
  const auto radius_above = [&](float share) {
    const auto area = std::ranges::count_if(taps, [&](float tap) { return tap > share * peak; });
    return std::sqrt(static_cast<double>(area) / std::numbers::pi);
  };
  return radius_above(0.005F) - radius_above(0.1F);
}

Psf gaussian_psf(double along, double across, double degrees) {
  const auto bell = [](double offset, double sigma) {
    return std::exp(-0.5 * std::pow(offset / std::max(sigma, 1e-3), 2));
  };
  return sampled(std::lround(4 * std::max(along, across)), degrees,
                 [&](double a, double b) { return bell(a, along) * bell(b, across); });
}

Psf box_psf(int64_t side) {
  return Psf::normalised({side, side}, std::vector<double>(side * side, 1));
}

Psf disk_psf(double radius) {
  // Each tap is the fraction of its pixel's area that the disk covers, summed over thin strips.
  constexpr int kStrips = 64;
  if (radius <= 0.5) return box_psf(1);
  return sampled(std::lround(radius), 0, [&](double x, double y) {
    const double near = std::min(std::abs(x), std::abs(y));
    const double far = std::max(std::abs(x), std::abs(y));
    double area = 0;
    for (int strip = 0; strip < kStrips; ++strip) {
      const double offset = near - 0.5 + (strip + 0.5) / kStrips;
      const double chord = std::sqrt(std::max(radius * radius - offset * offset, 0.0));
      area += std::clamp(chord - (far - 0.5), 0.0, 1.0) / kStrips;
    }
    return area;
  });
}

Psf motion_psf(double length, double degrees) {
  return sampled(std::lround(length / 2) + 1, degrees, [&](double along, double across) {
    return std::clamp(length / 2 + 0.5 - std::abs(along), 0.0, 1.0) *
           std::max(1 - std::abs(across), 0.0);
  });
}

}  // namespace halotile
