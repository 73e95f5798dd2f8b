// Measures a band's samples in blocks of 8 x 8 pixels, as the evidence for its noise.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/plane.h"

namespace halotile {

inline constexpr int kBlockSide = 8;
using BlockSpectrum = std::array<std::array<float, kBlockSide>, kBlockSide>;

// A block's DCT coefficients are grouped into rings, from low frequencies to high. Those on the two
// axes form two more groups, because slopes, stripes and straight edges collect there.
inline constexpr int kRings = 6;
inline constexpr int kGroups = kRings + 2;

// Returns the group of any coefficient but (0, 0).
constexpr int group_of(int i, int j) {
  if (i == 0 || j == 0) return i + j <= 2 ? kRings : kRings + 1;
  return i + j == 2 ? 0 : std::min((i + j) / 2, kRings - 1);
}

struct BandWeight {
  int band;
  float weight;
};

// One band of a survey's patches.
struct BandSamples {
  std::span<const Planes<const float>> patches;
  int band = 0;
  // A block with a pixel that reaches `least` or `most` may be clipped.
  float least = 0;
  float most = 0;
  // These are subtracted from the band before its energies are measured.
  std::span<const BandWeight> predictors;

  // Values are divided by this, so that their squares stay finite.
  float unit() const { return std::max({-least, most, 1e-30F}); }
};

struct NoiseBlock {
  std::uint32_t patch;
  std::int32_t x;  // The block's offset from the patch's corner.
  std::int32_t y;
  std::int32_t row_length;  // The number of blocks across its patch.
  bool usable;              // Its pixels are valid, unclipped, and not all equal.
  bool is_drawn;            // Most of its pixels equal the one before.
  // These are in the band's unit.
  float mean;
  std::array<float, kGroups> energy;  // The mean square of each group's coefficients.
};

struct NoiseBlocks {
  std::span<NoiseBlock> all;  // Patch by patch, in rows.
  int step = 0;               // The distance between blocks, in pixels.
};

// The scratch bytes of measure_blocks(), plus what the analysis of the blocks allocates.
inline constexpr std::size_t kBlockAnalysisBytes = 4'000'000;

// The blocks lie at the same places in every band.
NoiseBlocks measure_blocks(const BandSamples& samples, std::byte* scratch);

// Returns the DCT of what the predictors leave of a block, in the band's unit. Invalid pixels make
// it NaN.
BlockSpectrum spectrum_of(const BandSamples& samples, const NoiseBlock& block);

// Returns how far the detail of some blocks runs in one direction: 0 if not at all, 1 for stripes.
double orientation_of(const BandSamples& samples, std::span<const NoiseBlock* const> blocks);

}  // namespace halotile
