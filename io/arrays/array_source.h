// The array of a netCDF file or Zarr store that an input shows.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/pixel_type.h"
#include "io/arrays/missing_values.h"

namespace halotile {

struct ArraySource {
  std::string container;  // The file or store, under a name that GDAL reads.
  std::string array;      // Its path in there.
  std::string image;      // The name under which GDAL shows it as an image.
  std::optional<PixelValue> nodata;
  MissingValues missing;
  // The sizes of the dimensions before the rows and columns. The bands run through them, the last
  // one fastest.
  std::vector<std::int64_t> leading;
  std::vector<std::int64_t> block;       // The sides of a chunk, or zeros.
  std::vector<int> bands;                // Those that --bands chose, or none.
  std::shared_ptr<const void> download;  // Keeps a local copy of the container.
};

}  // namespace halotile
