// Draws what is not a plain image: edges, points, a PSF, and what a recipe has removed.
#pragma once

#include "src/destination/destination.h"
#include "src/preview/display.h"

namespace halotile {

// These two dim the picture, so that their marks stand out everywhere. The first returns the number
// of pixels that are edges.
int64_t draw_edges(Picture& picture, const Plane<const float>& edges);
void draw_points(Picture& picture, const Rect& window, const std::vector<Point>& points);

// Returns a small square picture of a PSF, enlarged or reduced to fit.
Picture psf_picture(const Matrix& psf);

struct Removed {
  MemoryImage image;
  double rms = 0;
};

// Returns `before` minus `after`, which has the same size and bands.
Removed removed_from(const View& before, const MemoryImage& after);

}  // namespace halotile
