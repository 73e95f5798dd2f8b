// Views of planes whose pixel type is known only at run time.
#pragma once

#include <cstddef>

#include "core/pixel_type.h"
#include "core/plane.h"

namespace halotile {

struct RawPlanes {
  std::byte* data = nullptr;
  Rect rect;
  PixelType type = PixelType::uint8;
  int count = 0;

  size_t row_bytes() const { return rect.width * size_of(type); }
  size_t plane_bytes() const { return rect.height * row_bytes(); }
  size_t bytes() const { return count * plane_bytes(); }

  std::byte* at(int plane, int64_t x, int64_t y) const {
    return data + plane * plane_bytes() + (y - rect.y) * row_bytes() + (x - rect.x) * size_of(type);
  }
  template <typename T>
  Plane<T> plane(int index) const {
    return {reinterpret_cast<T*>(data + index * plane_bytes()), rect.width, rect};
  }
};

// A strided view of planes, as in a NumPy array. Steps are in bytes, and may be zero or negative.
struct StridedPlanes {
  const std::byte* data = nullptr;
  Size size;
  PixelType type = PixelType::uint8;
  int count = 0;
  int64_t plane_step = 0;
  int64_t row_step = 0;
  int64_t pixel_step = 0;

  static StridedPlanes of(const RawPlanes& planes);
};

// Copies the pixels where the two rectangles overlap. Both views must have the same pixel type and
// number of planes.
void copy_overlap(const RawPlanes& from, const RawPlanes& to);

// Sets every pixel of plane `index` to `value`, which the pixel type must be able to hold.
void fill_plane(const RawPlanes& planes, int index, PixelValue value);

}  // namespace halotile
