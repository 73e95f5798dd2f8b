// Follows the marked pixels of a map of any size, and turns them into lines.
//
// A pixel is joined to the marked pixels beside, above and below it. It is joined to a diagonal
// neighbour only if no such pixel links the two, so that a staircase is one line and not a row of
// triangles. A line runs between two *nodes*, which are pixels with other than two joins, or is a
// ring without any node. Nothing is marked as visited: a line belongs to the end that comes first
// in row order, and a ring to its first pixel. So memory does not grow with the number of lines.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "core/grid.h"
#include "io/disk/sparse_block.h"

namespace halotile {

struct TracedLine {
  // Columns and rows, where (0, 0) is the outer corner of the image. Straight runs have no vertices
  // within them.
  std::vector<std::array<double, 2>> vertices;
  int64_t pixels = 0;
  double strength = 0;  // The mean of its pixels' values.
};

class LineTracer {
 public:
  // A line with more vertices than this is continued by another.
  static constexpr size_t kMostVertices = 50'000;
  static constexpr int64_t kCachedSide = 3;  // In blocks.
  static constexpr size_t kMemory =
      (kCachedSide * kCachedSide + 1) * SparseBlock::memory() + 16 * kMostVertices;

  using Load = std::function<void(int64_t index, SparseBlock& into)>;
  using Take = std::function<void(const TracedLine&)>;

  // The cells of `blocks` have SparseBlock's side, or are the whole area.
  LineTracer(const Grid& blocks, Load load, Take take);

  void trace(int64_t block);  // Calls `take` for each line that belongs to a pixel of the block.

 private:
  struct Pixel {
    int64_t y;  // From the corner of the area.
    int64_t x;
    auto operator<=>(const Pixel&) const = default;
  };
  // A pixel, and the direction in which to leave it, in eighths of a turn.
  struct Heading {
    Pixel at;
    unsigned direction;
    auto operator<=>(const Heading&) const = default;
  };
  struct Cached {
    int64_t index = -1;
    SparseBlock block;
  };

  static Pixel beside(Pixel pixel, unsigned direction);
  static size_t index_of(Pixel pixel);
  const SparseBlock& block_of(Pixel pixel);
  unsigned joins_of(Pixel pixel);  // Returns a bit for each direction.
  bool advance(Heading& heading);
  bool begins_ring(Pixel pixel, unsigned joins);
  void trace_from(Pixel pixel);
  void begin_line(Pixel pixel);
  void add_pixel(Pixel pixel);
  void add_vertex(Pixel pixel, double shift = 0);
  void end_line();
  void follow(Heading heading);

  Grid blocks_;
  int64_t columns_;
  Load load_;
  Take take_;
  std::vector<Cached> cache_;
  TracedLine line_;
};

}  // namespace halotile
