#include "kernels/noise/margin.h"

#include <algorithm>
#include <vector>

namespace halotile {
namespace {

constexpr int64_t kFewestBlocks = 200;
constexpr double kLargestShare = 0.88;
constexpr double kFewShare = 0.12;

// In a gap, the activity rises kGap times within this share of the blocks. Some blocks always fall
// into it, because they straddle the picture's edge.
constexpr double kGapShare = 0.04;
constexpr float kGap = 3;

struct Spot {
  float activity;
  int64_t x;
  int64_t y;
};

// Leaves out the outermost spots, which may be dust or writing on the paper.
Rect bounds_of(std::span<const Spot> spots) {
  const auto range_of = [&](int64_t Spot::* coordinate) {
    std::vector<int64_t> values;
    for (const Spot& spot : spots) values.push_back(spot.*coordinate);
    std::ranges::sort(values);
    return std::pair{values[values.size() / 50],
                     values[values.size() - 1 - values.size() / 50] + 1};
  };
  const auto [left, right] = range_of(&Spot::x);
  const auto [top, bottom] = range_of(&Spot::y);
  return Rect::between(left, top, right, bottom);
}

std::optional<Margin> margin_of(std::span<const Spot> smooth, std::span<const Spot> busy) {
  const Rect picture = bounds_of(busy);
  double inside = 0;
  std::array<double, 4> beyond{};
  for (const Spot& spot : smooth) {
    const bool beside = spot.y >= picture.y && spot.y < picture.bottom();
    const bool in_line = spot.x >= picture.x && spot.x < picture.right();
    if (beside && in_line) {
      inside += 1;
    } else if (beside || in_line) {
      beyond[beside ? (spot.x < picture.x ? 0 : 1) : (spot.y < picture.y ? 2 : 3)] += 1;
    }
  }
  const double count = static_cast<double>(smooth.size());
  const double others = static_cast<double>(busy.size());
  const bool is_rectangle = inside < 0.04 * others && inside < 0.2 * count;
  if (!is_rectangle && count > kFewShare * others) return std::nullopt;
  const double fewest = std::max(std::min(beyond[0], beyond[1]), std::min(beyond[2], beyond[3]));
  return Margin{busy.front().activity, picture, is_rectangle && fewest > count / 25};
}

}  // namespace

float activity_of(const NoiseBlock& block) {
  return block.energy[2] + block.energy[3] + block.energy[4] + block.energy[5];
}

std::optional<Margin> find_margin(const BandSamples& samples, const NoiseBlocks& blocks) {
  std::vector<Spot> spots;
  const size_t step = 1 + 2 * (blocks.all.size() / 12'000);
  for (size_t i = 0; i < blocks.all.size(); i += step) {
    const NoiseBlock& block = blocks.all[i];
    if (!block.usable) continue;
    const Rect& patch = samples.patches[block.patch].rect();
    spots.push_back({activity_of(block), patch.x + block.x + kBlockSide / 2,
                     patch.y + block.y + kBlockSide / 2});
  }
  if (std::ssize(spots) < kFewestBlocks) return std::nullopt;
  std::ranges::sort(spots, {}, &Spot::activity);
  const auto count = static_cast<double>(spots.size());
  const auto width = static_cast<size_t>(kGapShare * count);
  const auto is_gap = [&](size_t i) {
    return spots[i + width].activity > kGap * spots[i].activity;
  };

  // The smoothest blocks are tried first, since the picture may have a gap of its own.
  std::optional<Margin> found;
  for (size_t i = width / 8; static_cast<double>(i) < kLargestShare * count; ++i) {
    if (!is_gap(i) || is_gap(i + 1)) continue;
    const auto edge =
        std::ranges::lower_bound(spots, spots[i + width].activity / 2, {}, &Spot::activity);
    const std::optional<Margin> margin = margin_of({spots.begin(), edge}, {edge, spots.end()});
    if (margin && margin->is_frame) return margin;
    if (!found) found = margin;
    i += width;
  }
  return found;
}

}  // namespace halotile
