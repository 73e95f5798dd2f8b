// Encodes a PNG's pixels with ISA-L, in runs of rows that threads compress independently.
#pragma once

#include "io/codec/staged_pixels.h"

namespace halotile {

// Rewrites the PNG at `path`, which GDAL has created with the right tags and placeholder pixels, so
// that it has `pixels`. `filter` selects the Paeth filter; an image with few distinct values
// compresses better without it.
void refill_png(const std::filesystem::path& path, const StagedPixels& pixels, bool filter,
                const std::string& label);

}  // namespace halotile
