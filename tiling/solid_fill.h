// Tells fill from data of the same value, such as a collar of zeros from black specks in a shadow.
#pragma once

#include "core/encoding.h"

namespace halotile {

// Fill lies in a row or a column of this many such pixels, or in one that reaches the image's edge.
inline constexpr int64_t kSolidFillRun = 24;

// Applies Encoding::solid_fill to a tile that has all its chunks. The result does not depend on the
// tiling, except within kSolidFillRun of those edges of the tile that are inside the image.
void hide_solid_fill(const StoredTile& tile);

}  // namespace halotile
