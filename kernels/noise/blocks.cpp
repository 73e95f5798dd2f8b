#include "kernels/noise/blocks.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/denoise/dct8.h"

namespace halotile {
namespace {

constexpr int64_t kMostBlocks = 32'000;
static_assert(2 * kMostBlocks * sizeof(NoiseBlock) <= kBlockAnalysisBytes);
// An image with many bands gets fewer blocks in each.
constexpr int64_t kBlocksInAll = 400'000;
constexpr int64_t kEnoughBlocks = 4'000;

// Clipping hides noise, so clipped blocks are used only if fewer than one in this many is not, as
// when most pixels have caught no photon.
constexpr int64_t kOneUnclippedIn = 20;

constexpr auto kShares = [] {
  std::array<float, kGroups> shares{};
  for (int i = 1; i < kBlockSide * kBlockSide; ++i) shares[group_of(i / 8, i % 8)] += 1;
  for (float& share : shares) share = 1 / share;
  return shares;
}();

Plane<const float> pixels_of(const BandSamples& samples, const NoiseBlock& block, int band) {
  const Plane<const float> plane = samples.patches[block.patch][band];
  return plane.cropped({plane.rect.x + block.x, plane.rect.y + block.y, kBlockSide, kBlockSide});
}

// Returns what the predictors leave of a block's pixels, in the band's unit.
BlockSpectrum unpredicted(const BandSamples& samples, const NoiseBlock& block) {
  BlockSpectrum left{};
  const auto add = [&](int band, float weight) {
    const Plane<const float> pixels = pixels_of(samples, block, band);
    for (int i = 0; i < kBlockSide; ++i) {
      for (int j = 0; j < kBlockSide; ++j)
        left[i][j] += weight * pixels.data[i * pixels.stride + j];
    }
  };
  add(samples.band, 1 / samples.unit());
  for (const auto& [band, weight] : samples.predictors) add(band, -weight / samples.unit());
  return left;
}

// Fills in a block's measurements, and returns whether it may be clipped.
bool measure(const BandSamples& samples, NoiseBlock& block) {
  const Plane<const float> pixels = pixels_of(samples, block, samples.band);
  double sum = 0;
  int valid = 0;
  int inside = 0;
  int same = 0;
  int repeats = 0;
  float before = kInvalid;
  for (int i = 0; i < kBlockSide; ++i) {
    for (const float value : std::span(pixels.data + i * pixels.stride, kBlockSide)) {
      sum += value;
      valid += is_valid(value) ? 1 : 0;
      inside += (value > samples.least) & (value < samples.most) ? 1 : 0;
      same += value == *pixels.data ? 1 : 0;
      repeats += value == std::exchange(before, value) ? 1 : 0;
    }
  }
  block.usable = valid == kBlockSide * kBlockSide && same < valid;
  if (!block.usable) return false;
  block.is_drawn = 2 * repeats > valid;
  const BlockSpectrum spectrum = spectrum_of(samples, block);
  block.usable = std::isfinite(spectrum[0][0]);
  block.mean = static_cast<float>(sum / valid / samples.unit());
  HALOTILE_UNROLL
  for (int i = 0; i < kBlockSide; ++i) {
    HALOTILE_UNROLL
    for (int j = 0; j < kBlockSide; ++j) {
      if (i + j > 0) block.energy[group_of(i, j)] += spectrum[i][j] * spectrum[i][j];
    }
  }
  for (int group = 0; group < kGroups; ++group) block.energy[group] *= kShares[group];
  return block.usable && inside < valid;
}

}  // namespace

BlockSpectrum spectrum_of(const BandSamples& samples, const NoiseBlock& block) {
  const BlockSpectrum left = unpredicted(samples, block);
  BlockSpectrum turned;
  for (int j = 0; j < kBlockSide; ++j) {
    dct8::Run run;
    for (int i = 0; i < kBlockSide; ++i) run[i] = left[i][j];
    dct8::forward(run);
    for (int i = 0; i < kBlockSide; ++i) turned[i][j] = run[i];
  }
  BlockSpectrum spectrum;
  for (int i = 0; i < kBlockSide; ++i) {
    dct8::Run run;
    for (int j = 0; j < kBlockSide; ++j) run[j] = turned[i][j];
    dct8::forward(run);
    for (int j = 0; j < kBlockSide; ++j) spectrum[i][j] = run[j];
  }
  return spectrum;
}

double orientation_of(const BandSamples& samples, std::span<const NoiseBlock* const> blocks) {
  constexpr int kInner = kBlockSide - 2;
  // Squaring a slope as a complex number doubles its angle, so that opposite slopes add up.
  std::complex<double> sum;
  double energy = 0;
  for (const NoiseBlock* block : blocks) {
    const BlockSpectrum f = unpredicted(samples, *block);
    std::array<std::complex<double>, size_t{kInner} * kInner> slopes;
    for (int at = 0; at < kInner * kInner; ++at) {
      const int i = 1 + at / kInner;
      const int j = 1 + at % kInner;
      for (const int k : {-1, 0, 0, 1}) {  // Sobel's weights, which see little of white noise.
        slopes[at] += std::complex<double>(f[i + k][j + 1] - f[i + k][j - 1],
                                           f[i + 1][j + k] - f[i - 1][j + k]);
      }
    }
    const auto shading = std::reduce(slopes.begin(), slopes.end()) / double{kInner * kInner};
    for (const std::complex<double>& slope : slopes) {
      sum += (slope - shading) * (slope - shading);
      energy += std::norm(slope - shading);
    }
  }
  return energy > 0 ? std::abs(sum) / energy : 0;
}

NoiseBlocks measure_blocks(const BandSamples& samples, std::byte* scratch) {
  if (samples.patches.empty()) return {};
  const int64_t most =
      std::clamp(kBlocksInAll / samples.patches.front().count, kEnoughBlocks, kMostBlocks);
  const auto count_along = [](int64_t side, int step) {
    return static_cast<std::int32_t>(std::max<int64_t>(ceil_div(side - kBlockSide + 1, step), 0));
  };
  const auto count_at = [&](int step) {
    int64_t count = 0;
    for (const auto& patch : samples.patches) {
      count +=
          int64_t{count_along(patch.rect().width, step)} * count_along(patch.rect().height, step);
    }
    return count;
  };
  // An odd step samples a JPEG's own 8 x 8 grid at every offset.
  int step = 3;
  while (count_at(step) > std::max(most, std::ssize(samples.patches))) step += 2;

  auto* blocks = reinterpret_cast<NoiseBlock*>(scratch);
  int64_t count = 0;
  int64_t unclipped = 0;
  std::vector<NoiseBlock*> clipped;
  for (std::uint32_t patch = 0; patch < samples.patches.size(); ++patch) {
    const Size size = samples.patches[patch].rect().size();
    const std::int32_t across = count_along(size.width, step);
    for (int i = 0; i < across * count_along(size.height, step) && count < kMostBlocks; ++i) {
      NoiseBlock& block = blocks[count++] = {patch, i % across * step, i / across * step, across};
      if (measure(samples, block)) {
        clipped.push_back(&block);
      } else if (block.usable) {
        ++unclipped;
      }
    }
  }
  if (unclipped * kOneUnclippedIn > std::ssize(clipped)) {
    for (NoiseBlock* block : clipped) block->usable = false;
  }
  return {{blocks, static_cast<size_t>(count)}, step};
}

}  // namespace halotile
