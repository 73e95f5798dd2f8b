// Describes how an image's values and their validity are stored, in a file or in an I/O buffer.
#pragma once

#include <optional>
#include <vector>

#include "core/raw_planes.h"

namespace halotile {

// A pixel of a band is invalid if it is the band's nodata value, a NaN or an infinity, or if its
// alpha or mask is zero.
struct Encoding {
  PixelType type = PixelType::float32;
  int bits = 0;  // How many of an unsigned type's bits are used. Zero means all.
  std::vector<std::optional<PixelValue>> nodata;  // One entry per band, excluding alpha.
  std::optional<int> alpha;                       // The index of the alpha plane.
  float opaque = 1;                               // The alpha of an opaque pixel.
  bool premultiplied = false;                     // The bands are multiplied by alpha.
  int masks = 0;  // The number of uint8 mask planes: none, one for all bands, or one per band.
  // Each band's origin, which is subtracted from its values before stages see them, so that
  // float32's precision is spent on the detail. Empty means that all origins are zero.
  std::vector<double> origins;
  std::optional<float> white;  // If set, results are stored inverted, as `white` minus the value.

  // The file does not declare its nodata value, or that it has invalid pixels.
  bool untagged = false;
  // The value of invalid pixels, which valid ones may have too. As an input is read, its mask is
  // cleared where all bands have this value in a solid area. See tiling/solid_fill.h.
  std::optional<PixelValue> solid_fill;

  // Returns the encoding that stages work in: float32, with NaN for invalid pixels and alpha from 0
  // to 1.
  static Encoding working(int bands, bool has_alpha);

  int bands() const { return static_cast<int>(nodata.size()); }
  int planes() const { return bands() + (alpha ? 1 : 0); }
  int plane_of(int band) const { return alpha && band >= *alpha ? band + 1 : band; }
  double origin(int band) const { return origins.empty() ? 0 : origins[band]; }
  bool has_nodata() const;
  size_t bytes(Size size) const { return size.area() * (planes() * size_of(type) + masks); }

  // Returns the value stored for an invalid pixel of `band`: its nodata value or solid fill if it
  // has one, otherwise NaN for float types and zero for integer types.
  PixelValue fill(int band) const;
};

// A view of a rectangle of pixels, stored as `encoding` describes: the value planes, followed by
// the mask planes.
struct StoredTile {
  const Encoding* encoding = nullptr;
  std::byte* data = nullptr;
  Rect rect;

  size_t bytes() const { return encoding->bytes(rect.size()); }
  RawPlanes values() const { return {data, rect, encoding->type, encoding->planes()}; }
  RawPlanes masks() const {
    return {data + values().bytes(), rect, PixelType::uint8, encoding->masks};
  }
};

// Makes every pixel of a tile in host memory invalid.
void fill_invalid(const StoredTile& tile);

}  // namespace halotile
