// Where pixels go: a file or a store that takes whole blocks, each once, in any order.
#pragma once

#include <span>
#include <vector>

#include "core/encoding.h"
#include "core/grid.h"
#include "core/host_buffer.h"

namespace halotile {

struct BlockLayout {
  Grid grid;  // In the coordinates of the whole image, of which a window is a part.
  Encoding encoding;
  size_t buffer_bytes = 0;  // Room for a block, both before and after it is encoded.
  size_t thread_bytes = 0;  // What each thread that is encoding needs besides.
  size_t fixed_bytes = 0;
};

struct Block {
  explicit Block(size_t bytes) : buffer(bytes) {}

  HostBuffer buffer;
  StoredTile pixels;                              // In the buffer.
  std::vector<std::span<const std::byte>> parts;  // In the buffer too, once it is encoded.
};

class BlockSink {
 public:
  virtual ~BlockSink() = default;

  virtual const BlockLayout& layout() const = 0;

  // The costly half of storing a block, which threads may do at once. It may overwrite the pixels.
  virtual void encode(Block& block) = 0;

  // The other half, which one thread does at a time.
  virtual void write(const Block& block) = 0;
};

}  // namespace halotile
