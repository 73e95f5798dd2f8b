// The tiles of a pass, and their order: panel by panel from the left, and in row order within each.
// A panel is a whole number of output blocks wide, and is made as if it were a window of the job,
// so its width changes no pixel.
#pragma once

#include <optional>

#include "core/grid.h"

namespace halotile {

struct Tile {
  Rect core;      // What it answers for.
  Rect computed;  // The core, and the margin that is feathered with its neighbours.
  Rect kept;      // What of that lies in the panel.
};

struct Walk {
  Rect region;  // What the pass makes.
  Size image;
  Size tile;
  int64_t panel_width = 0;
  // Tiles that do not agree exactly lie on a grid fixed to the image, whatever the region, and
  // overlap by `feather` on each side of a seam.
  bool anchored = false;
  int64_t feather = 0;

  Grid tiles() const { return {anchored ? Rect::of(image) : region, tile}; }
  Grid panels() const { return {region, {panel_width, region.height}}; }

  // The rectangle around all that the tiles compute.
  Rect computed_area() const;
  int64_t tile_count() const;
};

class Walker {
 public:
  explicit Walker(const Walk& walk) : walk_(walk) {}

  std::optional<Tile> next();

 private:
  Walk walk_;
  int64_t panel_ = 0;
  int64_t index_ = 0;  // Within the panel.
};

}  // namespace halotile
