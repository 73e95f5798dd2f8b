#include "core/raw_planes.h"

#include <algorithm>
#include <cstring>

namespace halotile {

StridedPlanes StridedPlanes::of(const RawPlanes& planes) {
  return {planes.data,
          planes.rect.size(),
          planes.type,
          planes.count,
          static_cast<int64_t>(planes.plane_bytes()),
          static_cast<int64_t>(planes.row_bytes()),
          static_cast<int64_t>(size_of(planes.type))};
}

void copy_overlap(const RawPlanes& from, const RawPlanes& to) {
  const Rect shared = from.rect.clipped(to.rect);
  if (shared.empty()) return;
  const size_t length = shared.width * size_of(from.type);
  const size_t from_stride = from.row_bytes();
  const size_t to_stride = to.row_bytes();
  for (int plane = 0; plane < from.count; ++plane) {
    const std::byte* source = from.at(plane, shared.x, shared.y);
    std::byte* target = to.at(plane, shared.x, shared.y);
    for (int64_t row = 0; row < shared.height; ++row) {
      std::memcpy(target + row * to_stride, source + row * from_stride, length);
    }
  }
}

void fill_plane(const RawPlanes& planes, int index, PixelValue value) {
  visit_type(planes.type, [&]<typename T>(T) {
    std::fill_n(planes.plane<T>(index).data, planes.rect.area(), static_cast<T>(value));
  });
}

}  // namespace halotile
