// A block at half the resolution, as a level of overviews has it.
#pragma once

#include "core/encoding.h"

namespace halotile {

constexpr Size halved(Size size) { return {ceil_div(size.width, 2), ceil_div(size.height, 2)}; }

// Each pixel of `to` is the mean of the valid ones among 2 x 2, weighted by alpha, and is valid if
// any of them is. Its size is halved() of `from`'s, and its place does not matter.
void halve(const StoredTile& from, const StoredTile& to);

}  // namespace halotile
