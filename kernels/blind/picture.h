// A small grey picture, cut from an image so that its blur can be examined.
#pragma once

#include <vector>

#include "core/rect.h"

namespace halotile {

struct GreyPicture {
  Size size;
  std::vector<float> values;  // Row by row, in units of the range. Unusable pixels are NaN.

  float at(int64_t x, int64_t y) const { return values[y * size.width + x]; }

  // Returns the picture at `scale` times its size, which is at most 1. Each pixel is the mean of
  // the valid pixels that it covers.
  GreyPicture shrunk(double scale) const;

  double variance() const;

  // Returns the mean squared slope of the picture's larger shapes, in the direction where that is
  // least. A blur shows only across an edge, so a good picture has edges in every direction.
  double weakest_slope() const;
};

}  // namespace halotile
