// Builds what surrounds a result's values in a new netCDF file or Zarr store: its dimensions,
// coordinates and attributes.
#pragma once

#include "io/arrays/multidim.h"
#include "io/write/target.h"

namespace halotile {

// The sides of a chunk in a new array.
inline constexpr int64_t kArrayChunk = 512;

// Both return the array for the values. The first takes the frame from the input's array, whose
// rows from `first_row` on the result covers. The second makes one from the geotransform.
MdArray inherit_frame(const Container& made, const Target& target, int64_t first_row);
MdArray make_frame(const Container& made, const Target& target);

}  // namespace halotile
