// The values that an array's attributes declare missing, by the CF conventions. GDAL knows one such
// value for a band, and reads none of these attributes from Zarr.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "io/read/chunk_reader.h"

namespace halotile {

struct MissingValues {
  std::vector<PixelValue> marks;  // Those of `missing_value` that are not the array's nodata.
  PixelValue least = -INFINITY;   // The valid range.
  PixelValue most = INFINITY;

  bool any() const { return !marks.empty() || std::isfinite(least) || std::isfinite(most); }

  // Returns a value that can stand for them all, if the type has one.
  std::optional<PixelValue> representative(PixelType type) const;
};

// Gives `nodata` in the place of each missing value.
std::shared_ptr<ChunkReader> make_missing_reader(std::shared_ptr<ChunkReader> stored,
                                                 MissingValues missing, PixelValue nodata);

}  // namespace halotile
