// Pixels that wait between passes: in memory, or in a file that has no name and so outlives
// nothing.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "core/host_buffer.h"
#include "io/block_sink.h"
#include "io/chunk_reader.h"
#include "io/file.h"

namespace halotile {

// The store is cut into slabs, each one chunk wide and the whole area high, and within a slab each
// plane's rows follow one another. So any run of rows of a slab is one read or write a plane.
class ScratchStore final : public ChunkReader {
 public:
  static size_t bytes(const ChunkLayout& layout) {
    return layout.grid.area.area() * layout.planes * size_of(layout.type);
  }

  // Without a folder it stays in memory.
  ScratchStore(const ChunkLayout& layout, const std::optional<std::filesystem::path>& folder);

  ChunkLayout layout() const override { return layout_; }
  void read(const RawPlanes& chunk) override;

  // Stores rows of exactly one slab. Threads may write different rows at once.
  void write(const RawPlanes& rows);

 private:
  std::uint64_t offset_of(const Rect& rows, int plane) const;

  ChunkLayout layout_;
  HostBuffer memory_;
  std::optional<File> file_;
};

// Lets a pass write into a store, whose chunks are the pass's blocks.
class StoreSink final : public BlockSink {
 public:
  // `encoding` has no masks.
  static BlockLayout layout_for(const Rect& area, const Encoding& encoding);
  static ChunkLayout chunks_of(const BlockLayout& layout);

  StoreSink(BlockLayout layout, std::shared_ptr<ScratchStore> store)
      : layout_(std::move(layout)), store_(std::move(store)) {}

  const BlockLayout& layout() const override { return layout_; }
  void encode(Block& block) override { store_->write(block.pixels.values()); }
  void write(const Block& /*block*/) override {}

 private:
  BlockLayout layout_;
  std::shared_ptr<ScratchStore> store_;
};

}  // namespace halotile
