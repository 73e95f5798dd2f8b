#include "core/encoding.h"

#include <algorithm>

namespace halotile {

Encoding Encoding::working(int bands, bool has_alpha) {
  Encoding encoding;
  encoding.nodata.resize(bands);
  if (has_alpha) encoding.alpha = bands;
  return encoding;
}

bool Encoding::has_nodata() const {
  return std::ranges::any_of(nodata, [](const auto& value) { return value.has_value(); });
}

PixelValue Encoding::fill(int band) const {
  return nodata[band].value_or(solid_fill.value_or(is_float(type) ? kInvalid : 0));
}

void fill_invalid(const StoredTile& tile) {
  const Encoding& encoding = *tile.encoding;
  for (int band = 0; band < encoding.bands(); ++band) {
    fill_plane(tile.values(), encoding.plane_of(band), encoding.fill(band));
  }
  if (encoding.alpha) fill_plane(tile.values(), *encoding.alpha, 0);
  for (int mask = 0; mask < encoding.masks; ++mask) fill_plane(tile.masks(), mask, 0);
}

}  // namespace halotile
