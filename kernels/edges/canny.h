// Canny's edges of an image that has been smoothed: Sobel's gradient, thinned to its ridges, and
// as much of hysteresis as one tile can settle. block_edges.h does the rest.
//
// A pixel is a ridge if its gradient is greater than at the two points a pixel away along it, each
// interpolated between two neighbours. Of two that tie, the left or upper one is. A gradient beside
// an invalid pixel is unknown, and nothing is claimed that would need it: were it guessed, a slope
// that runs into a hole would leave a ridge along the rim.
#pragma once

#include <cstddef>

#include "core/gpu.h"
#include "core/plane.h"

namespace halotile {

struct Canny {
  static constexpr int64_t kReach = 2;
  static constexpr int64_t kMostPixels = int64_t{1} << 30;  // Of a tile.

  Plane<const float> input;  // Covers the output, grown by the reach.
  Plane<float> output;       // As mark::value_of() gives it.
  float low = 0;             // Of the unnormalised Sobel magnitude.
  float high = 0;
  int64_t min_length = 1;
  Size image;
  std::byte* scratch = nullptr;
};

std::size_t canny_scratch_bytes(Size output, bool on_gpu);

void run_canny(const Canny& task, Queue queue);

// On the CPU. The output is the gradient's magnitude on ridges, and zero elsewhere.
void find_ridges(const Canny& task);

}  // namespace halotile
