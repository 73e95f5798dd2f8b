#include "kernels/noise/bold_fit.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/denoise/dct8.h"

namespace halotile {
namespace {

using dct8::kSide;

constexpr int64_t kMostBlocks = 60'000;
constexpr int64_t kFewestFlat = 16;
constexpr int64_t kOneFlatIn = 20;

// Coefficient (i, j) is a low frequency if i + j is below this.
constexpr int kHigh = 4;

// The smallest non-zero grain that is tried. A narrower Gaussian leaves noise white to within a
// percent.
constexpr double kLeastGrain = 0.3;

// In a clean drawing, the only blocks that are not constant lie on edges, and resemble strong noise
// with a wide grain. Unlike such noise, they hold over kMostlyLow times more energy at low
// frequencies than at high ones. In that case the level is estimated from the very highest
// frequency alone.
constexpr double kSuspectGrain = 0.8;
constexpr double kMostlyLow = 6;

struct Block {
  float energy;
  std::uint32_t patch;
  std::int32_t x;  // The block's offset from the patch's corner.
  std::int32_t y;
};

static_assert(kMostBlocks * sizeof(Block) <= kBlockAnalysisBytes);

using Square = std::array<std::array<double, kSide>, kSide>;

template <typename Visit>
void for_each_high(const Visit& visit) {
  for (int i = 0; i < kSide; ++i) {
    for (int j = std::max(kHigh - i, 0); j < kSide; ++j) visit(i, j);
  }
}

// Returns a block's DCT, in units of `unit`. Only the first `columns` horizontal frequencies are
// computed.
Square transform(const float* corner, int64_t stride, float unit, int columns) {
  dct8::Run rows[kSide];
  const float scale = 1 / unit;
  for (int i = 0; i < kSide; ++i) {
    for (int j = 0; j < kSide; ++j) rows[i][j] = corner[i * stride + j] * scale;
    dct8::forward(rows[i]);
  }
  Square square;
  for (int j = 0; j < columns; ++j) {
    dct8::Run column;
    for (int i = 0; i < kSide; ++i) column[i] = rows[i][j];
    dct8::forward(column);
    for (int i = 0; i < kSide; ++i) square[i][j] = column[i];
  }
  return square;
}

class Fitter {
 public:
  explicit Fitter(const FitNoise& task) : task_(task), unit_(task.samples.unit()) {}

  BoldFit run(bool correlate) const {
    const std::span<const Block> flat = flattest_blocks();
    if (std::ssize(flat) < kFewestFlat)
      return {{level_between_holes(task_.samples), task_.grain.value_or(0)}};
    Square variances{};
    for (const Block& block : flat) {
      const Square square = coefficients(block, task_.samples.band, kSide);
      for_each_high([&](int i, int j) {
        variances[i][j] += square[i][j] * square[i][j] / static_cast<double>(flat.size());
      });
    }
    Noise noise = best_fit(variances);
    if (!task_.grain && noise.grain > kSuspectGrain && is_structure(flat, variances)) {
      noise = {unit_ * std::sqrt(variances.back().back()), 0};
    }
    return {noise, correlate ? correlation(flat) : 0};
  }

 private:
  const float* corner(const Block& block, int band) const {
    const Plane<const float> plane = task_.samples.patches[block.patch][band];
    return plane.at(plane.rect.x + block.x, plane.rect.y + block.y);
  }
  int64_t stride(const Block& block) const {
    return task_.samples.patches[block.patch].first.stride;
  }
  Square coefficients(const Block& block, int band, int columns) const {
    return transform(corner(block, band), stride(block), unit_, columns);
  }

  // Returns whether a block's pixels are all valid, unclipped, and not all equal.
  bool is_usable(const Block& block) const {
    const float* first = corner(block, task_.samples.band);
    int inside = 0;
    int same = 0;
    for (int i = 0; i < kSide; ++i) {
      for (const float value : std::span(first + i * stride(block), kSide)) {
        inside += (value > task_.samples.least) & (value < task_.samples.most) ? 1 : 0;
        same += value == *first ? 1 : 0;
      }
    }
    return inside == kSide * kSide && same < inside;
  }

  std::span<const Block> flattest_blocks() const {
    int64_t area = 0;
    for (const auto& patch : task_.samples.patches) area += patch.rect().area();
    // An odd step samples a JPEG's own 8 x 8 grid at every offset.
    std::int32_t step = 3;
    while (area > kMostBlocks * step * step) step += 2;

    auto* blocks = reinterpret_cast<Block*>(task_.scratch);
    int64_t count = 0;
    for (std::uint32_t patch = 0; patch < task_.samples.patches.size(); ++patch) {
      const Size size = task_.samples.patches[patch].rect().size();
      for (std::int32_t y = 0; y + kSide <= size.height; y += step) {
        for (std::int32_t x = 0; x + kSide <= size.width && count < kMostBlocks; x += step) {
          Block block{0, patch, x, y};
          if (!is_usable(block)) continue;
          const Square square = coefficients(block, task_.samples.band, kHigh);
          for (int i = 0; i < kHigh; ++i) {
            for (int j = i == 0 ? 1 : 0; i + j < kHigh; ++j) {
              block.energy += static_cast<float>(square[i][j] * square[i][j]);
            }
          }
          blocks[count++] = block;
        }
      }
    }
    const int64_t flat = std::min(count, std::max(count / kOneFlatIn, kFewestFlat));
    std::nth_element(blocks, blocks + flat, blocks + count,
                     [](const Block& a, const Block& b) { return a.energy < b.energy; });
    return {blocks, static_cast<size_t>(flat)};
  }

  static bool is_structure(std::span<const Block> flat, const Square& variances) {
    double low = 0;
    double high = 0;
    for (const Block& block : flat) low += block.energy / static_cast<double>(flat.size());
    for_each_high([&](int i, int j) { high += variances[i][j]; });
    return low > kMostlyLow * high;
  }

  // Fits the level and the grain to the variances, by least squares on their logarithms.
  Noise best_fit(const Square& variances) const {
    std::vector<double> grains = {task_.grain.value_or(0)};
    for (int hundredths = std::lround(100 * kLeastGrain);
         !task_.grain && hundredths <= 100 * kMaxGrain; ++hundredths) {
      grains.push_back(hundredths / 100.0);
    }
    Noise best;
    double least_misfit = INFINITY;
    for (const double grain : grains) {
      const std::array<double, kSide> profile = noise_profile(grain);
      double count = 0;
      double sum = 0;
      double squares = 0;
      for_each_high([&](int i, int j) {
        const double excess =
            std::log(std::max(variances[i][j], 1e-30) / (profile[i] * profile[j]));
        count += 1;
        sum += excess;
        squares += excess * excess;
      });
      const double misfit = squares - sum * sum / count;
      if (misfit >= least_misfit) continue;
      least_misfit = misfit;
      best = {unit_ * std::exp(sum / count / 2), grain};
    }
    return best;
  }

  double correlation(std::span<const Block> flat) const {
    const int bands = task_.samples.patches.front().count;
    double total = 0;
    for (int other = 0; other < bands; ++other) {
      if (other == task_.samples.band) continue;
      double product = 0;
      double own_squares = 0;
      double other_squares = 0;
      for (const Block& block : flat) {
        const Square a = coefficients(block, task_.samples.band, kSide);
        const Square b = coefficients(block, other, kSide);
        if (!std::isfinite(b[0][0])) continue;
        for_each_high([&](int i, int j) {
          product += a[i][j] * b[i][j];
          own_squares += a[i][j] * a[i][j];
          other_squares += b[i][j] * b[i][j];
        });
      }
      const double found = product / std::sqrt(own_squares * other_squares);
      if (std::isfinite(found)) total += found / (bands - 1);
    }
    return total;
  }

  const FitNoise& task_;
  float unit_;  // Values are divided by this, so that their squares stay finite.
};

}  // namespace

BoldFit fit_noise_boldly(const FitNoise& task, bool correlate) {
  return Fitter(task).run(correlate);
}

}  // namespace halotile
