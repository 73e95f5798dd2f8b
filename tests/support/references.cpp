#include "tests/support/references.h"

#include <algorithm>
#include <cmath>

namespace halotile::test {
namespace {

// Where `position` takes its value from, or -1 for the zero rule's nowhere.
int64_t source_of(int64_t position, int64_t length, Border border) {
  if (border == Border::nearest) return std::clamp<int64_t>(position, 0, length - 1);
  if (border == Border::zero) return position >= 0 && position < length ? position : -1;
  while (position < 0 || position >= length) {
    position = position < 0 ? -position - 1 : 2 * length - 1 - position;
  }
  return position;
}

using Field = std::vector<double>;

Field smooth(const Field& field, Size size, double sigma, Border border, double outside) {
  const auto radius = static_cast<int>(std::floor(4 * sigma + 0.5));
  Field bell;
  double total = 0;
  for (int k = -radius; k <= radius; ++k) {
    total += bell.emplace_back(k == 0 ? 1 : std::exp(-k * k / (2 * sigma * sigma)));
  }
  Field current = field;
  for (const bool across : {true, false}) {
    Field next(field.size());
    for (int64_t i = 0; i < size.area(); ++i) {
      const int64_t own = across ? i % size.width : i / size.width;
      for (int k = -radius; k <= radius; ++k) {
        const int64_t other = source_of(own + k, across ? size.width : size.height, border);
        const double value =
            other < 0 ? outside : current[i + (other - own) * (across ? 1 : size.width)];
        next[i] += bell[k + radius] / total * value;
      }
    }
    current = next;
  }
  return current;
}

Field field_of(const Image& image, int plane) {
  Field field;
  for (int64_t y = 0; y < image.size().height; ++y) {
    for (int64_t x = 0; x < image.size().width; ++x) field.push_back(image.at(plane, x, y));
  }
  return field;
}

// One band's problem. Differences that leave the image or touch a NaN are zero.
class Rof {
 public:
  Rof(Field f, int64_t width, double weight)
      : f_(std::move(f)), width_(width), weight_(weight), px_(f_.size()), py_(f_.size()) {
    for (int64_t i = 0; i < count(); ++i) {
      right_.push_back((i + 1) % width != 0 && !std::isnan(f_[i] + f_[i + 1]) ? i + 1 : i);
      below_.push_back(i + width < count() && !std::isnan(f_[i] + f_[i + width]) ? i + width : i);
    }
    std::ranges::replace_if(f_, [](double value) { return std::isnan(value); }, 0);
  }

  Field solve(int iterations) {
    Field u = f_;
    Field ahead = f_;
    double tau = 0.25;
    double sigma = 1 / (8 * tau);
    for (int k = 0; k < iterations; ++k) {
      for (int64_t i = 0; i < count(); ++i) {
        const double qx = px_[i] + sigma * (ahead[right_[i]] - ahead[i]);
        const double qy = py_[i] + sigma * (ahead[below_[i]] - ahead[i]);
        const double shrink = weight_ / std::max(weight_, std::sqrt(qx * qx + qy * qy));
        px_[i] = qx * shrink;
        py_[i] = qy * shrink;
      }
      const double theta = 1 / std::sqrt(1 + tau);
      for (int64_t i = 0; i < count(); ++i) {
        const double next = (u[i] + tau * (f_[i] + divergence(i))) / (1 + tau);
        ahead[i] = next + theta * (next - u[i]);
        u[i] = next;
      }
      tau *= theta;
      sigma /= theta;
    }
    return u;
  }

  // Half the squared distance from `u` to the minimiser is at most this.
  double duality_gap(const Field& u) const {
    double gap = 0;
    for (int64_t i = 0; i < count(); ++i) {
      const double dx = u[right_[i]] - u[i];
      const double dy = u[below_[i]] - u[i];
      gap += weight_ * std::hypot(dx, dy) - px_[i] * dx - py_[i] * dy +
             std::pow(u[i] - f_[i] - divergence(i), 2) / 2;
    }
    return gap;
  }

 private:
  int64_t count() const { return std::ssize(f_); }
  double divergence(int64_t i) const {
    return px_[i] + py_[i] - (i > 0 ? px_[i - 1] : 0) - (i >= width_ ? py_[i - width_] : 0);
  }

  Field f_;
  int64_t width_;
  double weight_;
  Field px_;
  Field py_;
  std::vector<int64_t> right_;
  std::vector<int64_t> below_;
};

}  // namespace

Image reference_gaussian(const Image& image, double sigma, Border border) {
  const Size size = image.size();
  Encoding precise = image.encoding();
  precise.type = PixelType::float64;
  Image result = image.as(precise);
  for (int band = 0; band < precise.bands(); ++band) {
    Field values = field_of(image, band);
    Field weights = precise.alpha ? field_of(image, *precise.alpha) : Field(values.size(), 1);
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::isnan(values[i])) values[i] = weights[i] = 0;
      values[i] *= weights[i];
    }
    const Field sum = smooth(values, size, sigma, border, 0);
    const Field weight = smooth(weights, size, sigma, border, 1);
    result.fill(band, [&](int64_t x, int64_t y) {
      const int64_t i = y * size.width + x;
      return weights[i] == 0 ? NAN : sum[i] / weight[i];
    });
  }
  return result;
}

Image reference_filter(const Image& image, const Rect& window, Border border,
                       const WindowRule& rule) {
  const Size size = image.size();
  const Field field = field_of(image, 0);
  Image result(size, 1);
  Field values;
  result.fill(0, [&](int64_t x, int64_t y) {
    values.clear();
    for (int64_t down = window.y; down < window.bottom(); ++down) {
      const int64_t row = source_of(y + down, size.height, border);
      for (int64_t across = window.x; across < window.right(); ++across) {
        const int64_t column = source_of(x + across, size.width, border);
        values.push_back(row < 0 || column < 0 ? 0 : field[row * size.width + column]);
      }
    }
    const double centre = field[y * size.width + x];
    return std::isnan(centre) ? centre : rule(values, centre);
  });
  return result;
}

RofSolution reference_rof(const Image& image, double weight, int iterations) {
  const Size size = image.size();
  RofSolution solution{Image(size, encoding_of(PixelType::float64, image.planes()))};
  for (int band = 0; band < image.planes(); ++band) {
    Rof problem(field_of(image, band), size.width, weight);
    const Field u = problem.solve(iterations);
    solution.rms_bound = std::max(solution.rms_bound, std::sqrt(2 * problem.duality_gap(u) /
                                                                static_cast<double>(size.area())));
    solution.image.fill(band, [&](int64_t x, int64_t y) {
      return std::isnan(image.at(band, x, y)) ? NAN : u[y * size.width + x];
    });
  }
  return solution;
}

}  // namespace halotile::test
