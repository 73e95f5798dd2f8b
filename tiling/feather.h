// Blends tiles that do not agree exactly. Across a seam one tile's weight falls linearly as its
// neighbour's rises, so the weights sum to one. Tiles are added in row order, which fixes every
// pixel's rounding. A pixel holds the weighted mean so far, so tiles that agree there give just
// that.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/pool.h"
#include "io/block_sink.h"
#include "tiling/walk.h"

namespace halotile {

class Feather {
 public:
  // One output block in float32.
  struct Sum {
    HostBuffer buffer;
    StoredTile pixels;
    int64_t pixels_owed = 0;
  };
  using Sums = std::vector<Pool<Sum>::Loan>;

  // `working` is the tiles' encoding, one of Encoding::working().
  Feather(const Walk& walk, const BlockSink& sink, Encoding working);

  // Adds a tile's computed pixels, and moves the blocks that are now whole to `finished`. Tiles
  // come one at a time, in the order of the walk.
  void add(const Tile& tile, const StoredTile& pixels, Sums& finished);

 private:
  Pool<Sum>::Loan new_sum(const Rect& cell);
  void blend(const Tile& tile, const StoredTile& pixels, const Rect& part, const StoredTile& sum);

  Walk walk_;
  const BlockSink& sink_;
  Grid blocks_;
  Encoding working_;
  Pool<Sum> sums_;
  std::unordered_map<int64_t, Pool<Sum>::Loan> open_;
  std::vector<float> shares_;  // A tile's weight over that of all so far, along a row.
};

// Converts a finished sum to the form in which it is stored.
void pack_sum(const Feather::Sum& sum, const StoredTile& stored);

}  // namespace halotile
