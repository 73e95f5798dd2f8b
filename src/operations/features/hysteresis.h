// Canny's hysteresis over a whole image. No halo is wide enough for it, since a weak edge may be
// connected to a strong pixel at any distance.
//
// Each block is stored with its connected components classified as edge or not, except for those
// that touch the block's rim. When all blocks are stored, a union-find joins the remaining
// components across the rims. The next pass then reads each block with every component classified.
#pragma once

#include "tiling/pass_store.h"

namespace halotile {

// Returns a pass store that receives the Canny stage's tiles, and yields 255 on edges and 0
// elsewhere. All edges must lie within `extent`. With `has_strengths`, the tiles have a
// second band, whose values on the edges are kept.
std::shared_ptr<const PassStore> hysteresis(Size image, const Rect& extent, int64_t min_length,
                                            bool has_strengths);

}  // namespace halotile
