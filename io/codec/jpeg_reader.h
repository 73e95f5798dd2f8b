// Reads a JPEG through libjpeg. GDAL would pass each row through its cache, and would give CMYK as
// it is stored, where this gives amounts of ink.
#pragma once

#include <memory>
#include <vector>

#include "io/gdal/gdal.h"
#include "io/read/chunk_reader.h"

namespace halotile {

// Returns null unless the JPEG is a file of its own, with 8 bits. Bands are counted from 1.
std::unique_ptr<ChunkReader> make_jpeg_reader(GDALDatasetH dataset, const std::vector<int>& bands);

}  // namespace halotile
