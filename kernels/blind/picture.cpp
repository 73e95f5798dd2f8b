#include "kernels/blind/picture.h"

#include <algorithm>
#include <cmath>

#include "core/plane.h"

namespace halotile {
namespace {

constexpr float kLeastValidShare = 0.7F;

// Shrinks the rows, and turns them into columns.
GreyPicture rows_shrunk(const GreyPicture& from, double scale) {
  const auto width = static_cast<int64_t>(static_cast<double>(from.size.width) * scale);
  GreyPicture to{{from.size.height, width}, std::vector<float>(from.size.height * width)};
  std::vector<double> shares;
  for (int64_t x = 0; x < width; ++x) {
    const double left = static_cast<double>(x) / scale;
    const double right = std::min(left + 1 / scale, static_cast<double>(from.size.width));
    const auto first = static_cast<int64_t>(left);
    shares.clear();
    for (int64_t i = first; static_cast<double>(i) < right; ++i) {
      const auto start = static_cast<double>(i);
      shares.push_back(std::min(start + 1, right) - std::max(start, left));
    }
    for (int64_t y = 0; y < from.size.height; ++y) {
      double sum = 0;
      double weight = 0;
      for (int64_t i = 0; i < std::ssize(shares); ++i) {
        const float value = from.at(first + i, y);
        if (!is_valid(value)) continue;
        sum += shares[i] * value;
        weight += shares[i];
      }
      to.values[x * to.size.width + y] =
          weight * scale >= kLeastValidShare ? static_cast<float>(sum / weight) : kInvalid;
    }
  }
  return to;
}

}  // namespace

GreyPicture GreyPicture::shrunk(double scale) const {
  if (scale >= 1) return *this;
  return rows_shrunk(rows_shrunk(*this, scale), scale);
}

double GreyPicture::variance() const {
  double count = 1e-9;
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    count += 1;
    sum += value;
    squares += value * value;
  }
  return std::max(squares / count - std::pow(sum / count, 2), 0.0);
}

double GreyPicture::weakest_slope() const {
  const GreyPicture small = shrunk(0.25);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (int64_t y = 1; y + 1 < small.size.height; ++y) {
    for (int64_t x = 1; x + 1 < small.size.width; ++x) {
      const double across = small.at(x + 1, y) - small.at(x - 1, y);
      const double down = small.at(x, y + 1) - small.at(x, y - 1);
      if (std::isnan(across + down)) continue;
      xx += across * across;
      xy += across * down;
      yy += down * down;
    }
  }
  return (xx + yy - std::hypot(xx - yy, 2 * xy)) / static_cast<double>(2 * small.size.area() + 1);
}

}  // namespace halotile
