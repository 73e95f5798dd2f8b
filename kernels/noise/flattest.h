// Measures how much energy an image's flattest blocks have, and how much more the next flattest do.
// Noise is the same in both, and texture is not, which is how the two are told apart.
//
// To measure some rings, the blocks are ranked by their other coefficients and by their neighbours.
// So a block is never chosen because the noise that is being measured happens to be small in it.
#pragma once

#include <vector>

#include "kernels/noise/blocks.h"

namespace halotile {

// The noise's variance at each brightness, relative to that at `brightness`.
struct Growth {
  double slope = 0;
  double brightness = 0;

  double at(double value) const { return std::max(1 + slope * (value - brightness), 0.04); }
};

struct RingRange {
  int first;
  int last;
};

class Ranking {
 public:
  // Takes the usable blocks whose activity_of() is at least `least_activity`. Their energies are
  // divided by `growth`.
  Ranking(const NoiseBlocks& blocks, float least_activity, const Growth& growth);

  struct Entry {
    const NoiseBlock* block;
    float roughness;  // How much there is besides the rings.
    float energy;     // The mean over the rings.
  };

  int64_t size() const { return std::ssize(items_); }
  std::vector<Entry> entries(RingRange rings) const;

 private:
  struct Item {
    const NoiseBlock* block;
    float scale;
    float roughness;
  };

  std::vector<Item> items_;
  std::array<float, kGroups> weights_{};
};

// Moves the flattest `share` of the entries to the front, and returns them. There is at least one.
std::span<Ranking::Entry> flattest(std::span<Ranking::Entry> entries, double share);

double mean_energy(std::span<const Ranking::Entry> entries);

}  // namespace halotile
