#include "tiling/feather.h"

#include <algorithm>
#include <cstring>

#include "kernels/convert/convert.h"

namespace halotile {
namespace {

// The weight at `position` of a tile whose core runs from `first` up to `last`, on an axis of
// `length` pixels. There is no ramp at the image's edge.
float weight_at(int64_t position, int64_t first, int64_t last, int64_t length, int64_t feather) {
  const auto ramp = [&](int64_t seam) {
    return (static_cast<float>(position - seam + feather) + 0.5F) / static_cast<float>(2 * feather);
  };
  if (first > 0 && position < first + feather) return ramp(first);
  if (last < length && position >= last - feather) return 1 - ramp(last);
  return 1;
}

}  // namespace

Feather::Feather(const Walk& walk, const Grid& blocks, Encoding working)
    : walk_(walk), blocks_(blocks), working_(std::move(working)), sums_([this] {
        return std::make_unique<Sum>(Sum{HostBuffer(working_.bytes(blocks_.at(0).size()))});
      }) {}

Pool<Feather::Sum>::Loan Feather::new_sum(const Rect& cell) {
  auto sum = sums_.borrow();
  sum->pixels = {&working_, sum->buffer.data(), cell};
  std::memset(sum->pixels.data, 0, sum->pixels.bytes());
  sum->pixels_owed = 0;
  walk_.tiles().for_each(cell.grown(walk_.feather), [&](int64_t /*index*/, const Rect& core) {
    sum->pixels_owed += core.grown(walk_.feather).clipped(cell).area();
  });
  return sum;
}

void Feather::blend(const Tile& tile, const StoredTile& pixels, const Rect& part,
                    const StoredTile& sum) {
  const Rect& core = tile.core;
  column_weights_.resize(part.width);
  for (int64_t i = 0; i < part.width; ++i) {
    column_weights_[i] =
        weight_at(part.x + i, core.x, core.right(), walk_.image.width, walk_.feather);
  }
  for (int plane = 0; plane < working_.planes(); ++plane) {
    for (int64_t y = part.y; y < part.bottom(); ++y) {
      const float* from = pixels.values().plane<float>(plane).at(part.x, y);
      float* to = sum.values().plane<float>(plane).at(part.x, y);
      if (plane == working_.alpha) {  // Every tile has the same.
        std::copy_n(from, part.width, to);
        continue;
      }
      const float weight = weight_at(y, core.y, core.bottom(), walk_.image.height, walk_.feather);
      for (int64_t i = 0; i < part.width; ++i) to[i] += weight * column_weights_[i] * from[i];
    }
  }
}

void Feather::add(const Tile& tile, const StoredTile& pixels, Sums& finished) {
  blocks_.for_each(tile.kept, [&](int64_t index, const Rect& cell) {
    Pool<Sum>::Loan& sum = open_[index];
    if (!sum) sum = new_sum(cell);
    const Rect part = cell.clipped(tile.kept);
    blend(tile, pixels, part, sum->pixels);
    sum->pixels_owed -= part.area();
    if (sum->pixels_owed > 0) return;
    finished.push_back(std::move(sum));
    open_.erase(index);
  });
}

void pack_sum(const Feather::Sum& sum, const StoredTile& stored) {
  const RawPlanes values = sum.pixels.values();
  const Planes<const float> planes{values.plane<float>(0).view(), values.rect.area(), values.count};
  pack(planes, planes[values.count - 1], stored, Queue{});
}

}  // namespace halotile
