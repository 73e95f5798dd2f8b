// Reads complex pixels as their intensity, which is their squared magnitude, in float32.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/gdal/gdal.h"
#include "io/read/chunk_reader.h"

namespace halotile {

std::shared_ptr<ChunkReader> make_intensity_reader(const std::string& source, GDALDatasetH dataset,
                                                   const std::vector<int>& bands);

}  // namespace halotile
