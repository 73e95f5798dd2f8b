// An image's overviews, made from its blocks while those are still in memory. Each block leaves a
// quarter of a block of the next level in scratch, where that block later lies encoded.
#pragma once

#include <functional>

#include "core/pool.h"
#include "io/block_sink.h"
#include "io/scratch_space.h"

namespace halotile {

class Pyramid {
 public:
  // Where a part of an encoded block lies: its values, or its mask.
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  struct Level {
    Grid grid;
    std::uint64_t start = 0;
    std::vector<std::array<Extent, 2>> blocks;
  };

  // Levels are halved until one fits a block.
  Pyramid(const BlockLayout& image, const std::filesystem::path& folder);

  // Threads may add different blocks of the image at once.
  void add(const StoredTile& block);
  bool lacks(int64_t block) const { return !levels_.empty() && added_[block] == 0; }

  // Encodes every level, in parallel. `each` is called before every block, and may throw.
  void finish(BlockSink& encoder, const std::function<void()>& each);

  const std::vector<Level>& levels() const { return levels_; }  // From the largest.
  size_t block_bytes() const { return image_.buffer_bytes; }
  void read(std::uint64_t offset, std::span<std::byte> into) const { space_.read(offset, into); }

 private:
  std::uint64_t lay_out();
  std::uint64_t quarter_of(size_t level, int64_t column, int64_t row) const;
  void leave_quarter(size_t level, const Rect& cell, const StoredTile& block);

  BlockLayout image_;
  std::vector<Level> levels_;
  std::vector<std::uint8_t> added_;
  size_t quarter_bytes_;
  ScratchSpace space_;
  Pool<HostBuffer> quarters_;
};

}  // namespace halotile
