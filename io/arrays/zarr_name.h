// Opens an array of a Zarr store as one image, with a band for each index of its leading
// dimensions. Before version 3.8, GDAL gives only one index at a time.
#pragma once

#include <string>

#include "io/gdal/gdal.h"

namespace halotile {

inline constexpr const char* kZarrDriver = "Zarr";

// Such a name has the form ZARR:"STORE":/ARRAY.
struct ZarrName {
  std::string store;
  std::string array;

  static std::optional<ZarrName> parse(const std::string& name);
  std::string spelled() const { return "ZARR:\"" + store + "\":" + array; }
  Dataset open() const;
};

}  // namespace halotile
