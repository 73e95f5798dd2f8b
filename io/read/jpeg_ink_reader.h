// Reads a CMYK JPEG as amounts of ink. GDAL gives the channels as they are stored: inverted, by
// Adobe's convention, and often with the first three coded as luma and chroma.
#pragma once

#include <memory>
#include <vector>

#include "io/gdal/gdal.h"
#include "io/read/chunk_reader.h"

namespace halotile {

// Returns null for a JPEG that is not CMYK. Bands are counted from 1.
std::unique_ptr<ChunkReader> make_jpeg_ink_reader(GDALDatasetH dataset,
                                                  const std::vector<int>& bands);

}  // namespace halotile
