#include "kernels/repair/line_steps.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <vector>

namespace halotile {
namespace {

constexpr int kParts = 16;
constexpr int64_t kFewestPixels = 32;

struct PixelPair {
  double difference = 0;
  double value = 0;
  double roughness = 0;
};

double median_of_pairs(std::vector<PixelPair> pairs, double PixelPair::* field) {
  const auto middle = pairs.begin() + std::ssize(pairs) / 2;
  std::ranges::nth_element(pairs, middle, {}, field);
  return (*middle).*field;
}

std::vector<PixelPair> valid_pairs(std::span<const float> line, std::span<const float> next) {
  std::vector<PixelPair> own;
  own.reserve(line.size());
  for (size_t i = 0, last = 0; i < line.size(); ++i) {
    if (std::isnan(line[i]) || std::isnan(next[i])) continue;
    if (own.empty()) last = i;
    const double a = double{line[i]} - line[last];
    const double b = double{next[i]} - next[last];
    own.push_back(
        {double{next[i]} - line[i], (double{next[i]} + line[i]) / 2, (a * a + b * b) / 2});
    last = i;
  }
  // Smoothing the value keeps a pixel's own noise out of the slope.
  std::vector<PixelPair> pairs = own;
  const auto at = [&](int64_t i) { return own[std::clamp<int64_t>(i, 0, std::ssize(own) - 1)]; };
  for (int64_t i = 0; i < std::ssize(own); ++i) {
    pairs[i].value = (at(i - 1).value + at(i).value + at(i + 1).value) / 3;
    pairs[i].roughness = 0;
    for (int k = -2; k <= 3; ++k) pairs[i].roughness += at(i + k).roughness / 6;
  }
  return pairs;
}

std::array<double, 3> entries_of(const Eigen::Matrix2d& m) { return {m(0, 0), m(0, 1), m(1, 1)}; }

}  // namespace

LineStep measure_step(std::span<const float> line, std::span<const float> next) {
  const std::vector<PixelPair> pairs = valid_pairs(line, next);
  const int64_t count = std::ssize(pairs);
  if (count < kFewestPixels) return {};
  LineStep step{.is_known = true};
  for (const PixelPair& pair : pairs) step.level += pair.value / static_cast<double>(count);
  for (const PixelPair& pair : pairs)
    step.spread += std::pow(pair.value - step.level, 2) / static_cast<double>(count);
  const double floor = 0.02 * median_of_pairs(pairs, &PixelPair::roughness) + 1e-7 * step.spread +
                       1e-12 * step.level * step.level + 1e-60;

  // A regression with Cauchy's weights, whose sums are kept apart for each part of the line.
  Eigen::Vector2d fit(median_of_pairs(pairs, &PixelPair::difference), 0);
  std::array<Eigen::Matrix2d, kParts> normals;
  std::array<Eigen::Vector2d, kParts> sums;
  Eigen::Matrix2d inverse;
  for (int round = 0; round < 3; ++round) {
    Eigen::Matrix2d normal = Eigen::Vector2d(0, 0.25).asDiagonal();  // No slope is far above 2.
    Eigen::Vector2d sum = Eigen::Vector2d::Zero();
    for (int part = 0; part < kParts; ++part) {
      normals.at(part).setZero();
      sums.at(part).setZero();
      for (int64_t i = part * count / kParts; i < (part + 1) * count / kParts; ++i) {
        const Eigen::Vector2d terms(1, pairs[i].value - step.level);
        const double residual = pairs[i].difference - terms.dot(fit);
        const double weight = 1 / (2 * (pairs[i].roughness + floor) + residual * residual);
        normals.at(part) += weight * terms * terms.transpose();
        sums.at(part) += weight * pairs[i].difference * terms;
      }
      normal += normals.at(part);
      sum += sums.at(part);
    }
    inverse = normal.inverse();
    fit = inverse * sum;
  }
  Eigen::Matrix2d squares = Eigen::Matrix2d::Zero();
  for (int part = 0; part < kParts; ++part) {
    const Eigen::Vector2d residual = sums.at(part) - normals.at(part) * fit;
    squares += residual * residual.transpose();
  }
  step.offset = fit[0];
  step.slope = fit[1];
  step.scatter = entries_of(inverse * squares * inverse);
  step.precision = entries_of(inverse);
  step.misfit = (inverse * squares).trace() / 2;
  step.is_known = std::isfinite(step.offset + step.slope + step.misfit + step.scatter[0]);
  return step;
}

}  // namespace halotile
