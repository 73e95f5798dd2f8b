#include "tiling/solid_fill.h"

#include <algorithm>

namespace halotile {
namespace {

// What the mask holds meanwhile, beside 0 for invalid and 255 for valid.
constexpr std::uint8_t kMaybeFill = 1;
constexpr std::uint8_t kSureFill = 2;

// A run goes on through pixels that a mask hides, so that a cloud does not cut a collar short.
void confirm_runs(std::uint8_t* line, int64_t count, int64_t step) {
  for (int64_t start = 0, end = 0; start < count; start = end + 1) {
    for (end = start; end < count && line[end * step] <= kSureFill;) ++end;
    if (start > 0 && end < count && end - start < kSolidFillRun) continue;
    for (int64_t i = start; i < end; ++i) {
      if (line[i * step] == kMaybeFill) line[i * step] = kSureFill;
    }
  }
}

}  // namespace

void hide_solid_fill(const StoredTile& tile) {
  const Encoding& encoding = *tile.encoding;
  if (!encoding.solid_fill || encoding.masks == 0) return;
  const RawPlanes values = tile.values();
  const int64_t area = tile.rect.area();
  std::uint8_t* mask = tile.masks().plane<std::uint8_t>(0).data;
  visit_type(values.type, [&]<typename T>(T) {
    const T* first = values.plane<T>(0).data;
    const auto fill = static_cast<T>(*encoding.solid_fill);
    for (int64_t i = 0; i < area; ++i) {
      int plane = 0;
      while (plane < values.count && first[plane * area + i] == fill) ++plane;
      if (mask[i] != 0) mask[i] = plane == values.count ? kMaybeFill : 255;
    }
  });
  const auto [width, height] = tile.rect.size();
  for (int64_t y = 0; y < height; ++y) confirm_runs(mask + y * width, width, 1);
  for (int64_t x = 0; x < width; ++x) confirm_runs(mask + x, height, width);
  std::transform(mask, mask + area, mask, [](std::uint8_t state) -> std::uint8_t {
    return state == 0 || state == kSureFill ? 0 : 255;
  });
}

}  // namespace halotile
