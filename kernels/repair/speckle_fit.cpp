#include "kernels/repair/speckle_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/noise/noise.h"

namespace halotile {
namespace {

constexpr int kSide = 16;
constexpr int kCell = 4;
constexpr size_t kMostBlocks = 16384;
constexpr double kLeastCorrelation = 0.2;  // Less than this comes from the ground's texture.

struct BlockMoments {
  double mean = 0;
  double skew = 0;
  double near = 0;        // Half the mean squared difference of neighbours,
  double far = 0;         // and of pixels that are two apart.
  double unevenness = 0;  // The share of the variance that remains in the means of small cells.
};

std::optional<BlockMoments> moments_at(const Plane<float>& plane, int64_t left, int64_t top,
                                       bool of_logarithms) {
  constexpr int kPixels = kSide * kSide;
  std::array<double, kPixels> values{};
  BlockMoments block;
  int count = 0;
  for (int i = 0; i < kPixels; ++i) {
    const float value = *plane.at(left + i % kSide, top + i / kSide);
    values.at(i) = !of_logarithms ? value : (value > 0 ? std::log(value) : NAN);
    if (std::isnan(values.at(i))) continue;
    block.mean += values.at(i);
    ++count;
  }
  if (count < kPixels * 15 / 16) return std::nullopt;
  block.mean /= count;

  double variance = 0;
  std::array<double, kPixels / kCell / kCell> cells{};
  std::array<double, 2> squares{};
  std::array<int, 2> pairs{};
  for (int i = 0; i < kPixels; ++i) {
    const double own = values.at(i) - block.mean;
    if (std::isnan(own)) continue;
    variance += own * own / count;
    block.skew += own * own * own / count;
    cells.at(i / kSide / kCell * (kSide / kCell) + i % kSide / kCell) += own / (kCell * kCell);
    for (const int lag : {1, 2}) {
      for (const int other : {i % kSide >= lag ? i - lag : -1, i - lag * kSide}) {
        if (other < 0 || std::isnan(values.at(other))) continue;
        squares.at(lag - 1) += std::pow(values.at(i) - values.at(other), 2) / 2;
        ++pairs.at(lag - 1);
      }
    }
  }
  if (squares[0] == 0) return std::nullopt;  // It is clipped, or fill.
  block.near = squares[0] / pairs[0];
  block.far = squares[1] / pairs[1];
  block.unevenness = std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.0) /
                     static_cast<double>(cells.size()) / variance;
  return block;
}

double quantile_of(std::span<BlockMoments> blocks, double BlockMoments::* field, double share) {
  const auto at = blocks.begin() + static_cast<int64_t>(share * static_cast<double>(blocks.size()));
  std::ranges::nth_element(blocks, at, {}, field);
  return (*at).*field;
}

// Smoothing by a Gaussian gives a correlation c between neighbours, and c^4 at twice the distance.
double correlation_with(double far_over_near) {
  double low = 0;
  double high = 1;
  for (int step = 0; step < 30; ++step) {
    const double c = (low + high) / 2;
    (1 + c + c * c + c * c * c < far_over_near ? low : high) = c;
  }
  return low;
}

// The Gaussian is sampled at whole pixels, so a narrow one correlates less than its sigma suggests.
double grain_with(double correlation) {
  double low = 0;
  double high = kMaxGrain;
  for (int step = 0; step < 20; ++step) {
    const double grain = (low + high) / 2;
    const auto tap = [&](int i) { return std::exp(-i * i / (2 * grain * grain)); };
    double same = 0;
    double shifted = 0;
    for (int i = -8; i <= 8; ++i) {
      same += tap(i) * tap(i);
      shifted += tap(i) * tap(i + 1);
    }
    (shifted < correlation * same ? low : high) = grain;
  }
  return low;
}

}  // namespace

std::optional<SpeckleMoments> speckle_moments(std::span<const Planes<float>> patches, int band,
                                              bool of_logarithms) {
  int64_t pixels = 0;
  for (const Planes<float>& patch : patches) pixels += patch.rect().area();
  const auto step = std::max<int64_t>(
      kSide / 2, std::lround(std::sqrt(static_cast<double>(pixels) / kMostBlocks)));
  std::vector<BlockMoments> blocks;
  for (const Planes<float>& patch : patches) {
    const Rect& rect = patch.rect();
    for (int64_t y = rect.y; y + kSide <= rect.bottom(); y += step) {
      for (int64_t x = rect.x; x + kSide <= rect.right(); x += step) {
        if (const auto block = moments_at(patch[band], x, y, of_logarithms))
          blocks.push_back(*block);
      }
    }
  }
  if (blocks.size() < 4) return std::nullopt;
  const double smoothest = quantile_of(blocks, &BlockMoments::near, 0.1);

  // Choosing blocks by their variance would bias it. Their unevenness says nothing of its size.
  quantile_of(blocks, &BlockMoments::unevenness, 0.25);
  const std::span<BlockMoments> even = std::span(blocks).first(blocks.size() / 4);
  const double near = quantile_of(even, &BlockMoments::near, 0.5);
  // In the dark parts of a single look, rounding takes the tail off the logarithm.
  const bool is_single_look = of_logarithms && near > 0.25;
  if (smoothest < (is_single_look ? 0.35 : 0.55) * near) return std::nullopt;
  double correlation = correlation_with(quantile_of(even, &BlockMoments::far, 0.5) / near);
  if (correlation < kLeastCorrelation) correlation = 0;
  return SpeckleMoments{.variance = near / (1 - correlation),
                        .skew = quantile_of(even, &BlockMoments::skew, 0.5),
                        .grain = grain_with(correlation),
                        .level = quantile_of(even, &BlockMoments::mean, 0.5)};
}

}  // namespace halotile
