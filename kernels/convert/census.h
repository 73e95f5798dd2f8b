// A look at a stored tile on the host, which tells the engine what work the tile needs.
#pragma once

#include "core/encoding.h"

namespace halotile {

struct Census {
  // Nothing is valid, and alpha is zero throughout. It is never claimed wrongly, but may be missed.
  bool empty = false;
  // Some pixel may be invalid, or so large that float32 sums of it could overflow.
  bool holes = false;
  // Some alpha is neither zero nor opaque.
  bool translucent = false;
  // Some value changes on its way into float32.
  bool rounded = false;
};

Census take_census(const StoredTile& tile);

}  // namespace halotile
