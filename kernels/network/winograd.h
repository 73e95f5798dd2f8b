// Winograd's F(4 x 4, 3 x 3), with which the CPU computes a block of 4 x 4 cells in 36 products, in
// place of 144. It evaluates polynomials at 0, +-kNear, +-kFar and infinity.
//
// Through rounding, a result depends on all the cells of its block, but on a cell around the block
// only if that is its neighbour. Each layer's blocks are laid so that an aligned rectangle of the
// network's result needs no more cells than with plain sums. Tiles therefore agree to the bit.
#pragma once

#include <numbers>

#include "kernels/network/layers.h"

namespace halotile::unet::winograd {

inline constexpr int kResults = 4;  // Along one side of a block.
inline constexpr int kPoints = kResults + 2;
inline constexpr int kMatrices = kPoints * kPoints;
static_assert(kAlignment == kResults * kLargestCell);

// These round less than the customary 1 and 2 do.
inline constexpr double kFar = std::numbers::sqrt2;
inline constexpr double kNear = 1 / kFar;

// A layer's blocks begin this many cells before each multiple of kResults.
inline constexpr auto kShifts = [] {
  const Regions regions({0, 0, kAlignment, kAlignment}, Rect{}.grown(1024));
  std::array<int64_t, kLayerCount> shifts{};
  for (int i = 0; i < kLayerCount; ++i) shifts[i] = round_up(-regions.layers[i].x, 2) % kResults;
  return shifts;
}();

// Returns how much a tap of the filter counts at a point.
constexpr double filter_weight(int point, int tap) {
  constexpr std::array<double, kPoints - 1> kFinite{0, kNear, -kNear, kFar, -kFar};
  if (point == kPoints - 1) return tap == 2 ? 1 : 0;
  double weight = 1;
  for (int i = 0; i < tap; ++i) weight *= kFinite[point];
  for (int other = 0; other < kPoints - 1; ++other) {
    if (other != point) weight /= kFinite[point] - kFinite[other];
  }
  return weight;
}

}  // namespace halotile::unet::winograd
