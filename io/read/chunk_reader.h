// The interface of every source of pixels. A chunk is the unit of decoding and caching: one block
// of a file, or several blocks if they are small.
#pragma once

#include <optional>

#include "core/grid.h"
#include "core/raw_planes.h"

namespace halotile {

struct ChunkLayout {
  Grid grid;
  PixelType type = PixelType::uint8;
  int planes = 0;
  bool sequential = false;  // Going back to an earlier chunk means decoding from the top again.

  // The memory that reading needs besides the chunk itself: in total, and for each reading thread.
  size_t fixed_bytes = 0;
  size_t thread_bytes = 0;
  size_t gdal_cache_bytes = 0;  // The space in GDAL's cache that each reading thread needs.

  size_t chunk_bytes() const { return grid.at(0).area() * planes * size_of(type); }
};

class ChunkReader {
 public:
  virtual ~ChunkReader() = default;

  virtual ChunkLayout layout() const = 0;

  // Fills `chunk`, which is one cell of the grid. Threads may call this concurrently unless the
  // layout is sequential. A damaged or missing block throws a JobError that gives its position.
  virtual void read(const RawPlanes& chunk) = 0;

  // Frees the handles and buffers of past reads. Reading can go on afterwards.
  virtual void release() {}

  // Returns the seconds that a GPU would save one core for each pixel, by decoding the same bits.
  virtual double gpu_saving() const { return 0; }
  // Says which GPU may do that from now on. Nothing may be reading meanwhile.
  virtual void decode_on(std::optional<int> /*gpu*/) {}
};

// Returns the chunk size for an image whose blocks have size `block`. A chunk has enough blocks to
// make the cost of locks and look-ups negligible.
constexpr Size chunk_for(Size image, Size block, size_t pixel_bytes) {
  constexpr int64_t kSide = 256;
  constexpr int64_t kBytes = int64_t{256} * 1024;
  const int64_t width = std::min(image.width, round_up(kSide, block.width));
  const int64_t rows = ceil_div(kBytes, width * static_cast<int64_t>(pixel_bytes));
  return Size{width, round_up(std::min(rows, kSide), block.height)}.clipped(image);
}

}  // namespace halotile
