// Reads a mask file on the grid of the image that it applies to.
#pragma once

#include <memory>

#include "io/gdal/gdal.h"
#include "io/read/input.h"
#include "io/read/mask_rule.h"

namespace halotile {

// Returns a reader that gives zero for the pixels of `image` that `rule` hides. `mask` is the file,
// opened as `source`. Returns null if the file can be read as it is. Throws a UsageError if it is
// finer than the image or does not cover it.
std::shared_ptr<ChunkReader> make_mask_reader(const MaskRule& rule, const std::string& source,
                                              GDALDatasetH mask, const Input& image);

}  // namespace halotile
