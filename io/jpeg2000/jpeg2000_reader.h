// Reads a lossless JPEG 2000 on a GPU if the job has one, and otherwise through GDAL.
#pragma once

#include <memory>
#include <vector>

#include "io/gdal/gdal.h"
#include "io/read/chunk_reader.h"

namespace halotile {

// Returns null if a GPU could not decode the file. Bands are counted from 1.
std::unique_ptr<ChunkReader> make_jpeg2000_reader(GDALDatasetH dataset,
                                                  const std::vector<int>& bands);

}  // namespace halotile
