// The input of a pass. Supplies any rectangle of an image as a stored tile, including its masks.
#pragma once

#include <deque>
#include <span>

#include "io/read/input.h"
#include "tiling/chunk_cache.h"
#include "tiling/control.h"
#include "tiling/plan.h"

namespace halotile {

std::vector<ChunkLayout> layouts_of(const Layers& layers);

// Copies into `tile` the part of `chunk` that overlaps it. Layer 0 holds the values. Other layers
// are masks, which only mark pixels as invalid, so the tile's masks must start as all valid.
void copy_chunk(const RawPlanes& chunk, size_t layer, const StoredTile& tile);

class Source {
 public:
  // The chunks of each layer that one tile has reserved.
  using Held = std::vector<ChunkCache::Held>;

  // Tiles may request only parts of `area`. The constructor copies each layer that the plan spools
  // to its scratch file.
  Source(const Layers& layers, const Rect& area, std::span<const InputPlan> plans, int threads,
         const Control& control);
  ~Source();
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const Encoding& encoding() const { return layers_.encoding; }

  // Reserves the chunks that overlap `rect`. Must be called for one tile at a time, in walk order.
  // A sequential layer is also decoded here, up to `rows_ahead` rows below `rect`, so that its
  // decoding is spread evenly over the tiles of a row.
  void reserve(const Rect& rect, int64_t rows_ahead, Held& held);

  // load() decodes the reserved chunks that are not yet cached. gather() then copies their pixels
  // into `tile` and releases them. Any thread may call these two.
  void load(const Held& held);
  void gather(Held& held, const StoredTile& tile);

  void abort(const std::exception_ptr& failure);

  // Returns the average number of times that each chunk of the first layer was decoded.
  double reads_per_chunk() const;

 private:
  Layers layers_;
  Rect area_;
  bool spooled_;  // Whether the first layer is spooled.
  std::deque<ChunkCache> caches_;
};

}  // namespace halotile
