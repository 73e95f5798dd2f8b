#include "kernels/noise/flattest.h"

#include <algorithm>
#include <cmath>

#include "kernels/noise/margin.h"

namespace halotile {
namespace {

// A group with few coefficients says less about a block.
constexpr std::array<float, kGroups> kSay{0.3F, 0.5F, 1, 1, 1, 1, 0.6F, 1};
constexpr float kNeighboursSay = 2;
constexpr float kTiny = 1e-24F;

}  // namespace

Ranking::Ranking(const NoiseBlocks& blocks, float least_activity, const Growth& growth) {
  for (const NoiseBlock& block : blocks.all) {
    if (!block.usable || activity_of(block) < least_activity) continue;
    items_.push_back({&block, static_cast<float>(1 / growth.at(block.mean)), 0});
  }
  if (items_.empty()) return;
  for (int group = 0; group < kGroups; ++group) {
    std::vector<float> energies;
    for (size_t i = 0; i < items_.size(); i += 1 + items_.size() / 2000) {
      energies.push_back(items_[i].block->energy[group] * items_[i].scale);
    }
    const auto typical = energies.begin() + std::ssize(energies) * 3 / 10;
    std::ranges::nth_element(energies, typical);
    weights_[group] = kSay[group] / (*typical + kTiny);
  }

  std::vector<float> logarithms(blocks.all.size(), kInvalid);
  for (Item& item : items_) {
    for (int group = 0; group < kGroups; ++group) {
      item.roughness += item.block->energy[group] * item.scale * weights_[group];
    }
    logarithms[item.block - blocks.all.data()] = std::log(item.roughness + kTiny);
  }
  // The neighbours are the nearest eight blocks that share no pixel with this one.
  const int64_t apart = ceil_div(kBlockSide, blocks.step);
  for (Item& item : items_) {
    const NoiseBlock& own = *item.block;
    float sum = 0;
    float count = 0;
    for (int i = 0; i < 9; ++i) {
      const int64_t right = (i % 3 - 1) * apart;
      const int64_t down = (i / 3 - 1) * apart;
      const int64_t at = item.block - blocks.all.data() + down * own.row_length + right;
      if (i == 4 || at < 0 || at >= std::ssize(logarithms) || !is_valid(logarithms[at])) continue;
      const NoiseBlock& other = blocks.all[at];
      if (other.patch != own.patch || other.x != own.x + right * blocks.step) continue;
      sum += logarithms[at];
      count += 1;
    }
    constexpr float kOrdinary = 8;
    item.roughness += kNeighboursSay * (count > 0 ? std::exp(sum / count) : kOrdinary);
  }
}

std::vector<Ranking::Entry> Ranking::entries(RingRange rings) const {
  std::vector<Entry> all;
  all.reserve(items_.size());
  for (const Item& item : items_) {
    Entry& entry = all.emplace_back(Entry{item.block, item.roughness, 0});
    for (int ring = rings.first; ring <= rings.last; ++ring) {
      const float energy = item.block->energy[ring] * item.scale;
      entry.roughness -= energy * weights_[ring];
      entry.energy += energy / static_cast<float>(rings.last - rings.first + 1);
    }
  }
  return all;
}

std::span<Ranking::Entry> flattest(std::span<Ranking::Entry> entries, double share) {
  const auto count = static_cast<int64_t>(std::ceil(share * static_cast<double>(entries.size())));
  std::ranges::nth_element(entries, entries.begin() + count - 1, {}, &Ranking::Entry::roughness);
  return entries.first(count);
}

double mean_energy(std::span<const Ranking::Entry> entries) {
  double sum = 0;
  for (const Ranking::Entry& entry : entries) sum += entry.energy;
  return std::max<double>(sum / static_cast<double>(entries.size()), kTiny);
}

}  // namespace halotile
