// The median of the valid pixels in a square. Of an even number it is the upper of the middle two,
// and an even square reaches further up and left, both as in scipy.ndimage.median_filter.
#pragma once

#include "core/gpu.h"
#include "core/plane.h"

namespace halotile {

struct Median {
  static constexpr int kSmallest = 3;
  static constexpr int kLargest = 9;

  Plane<const float> input;  // Covers the output, grown by half the side.
  Plane<float> output;
  int side = kSmallest;
  bool holes = false;
};

void run_median(const Median& task, Queue queue);

}  // namespace halotile
