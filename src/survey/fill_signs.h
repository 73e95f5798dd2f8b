// Gathers the evidence on whether a value is fill.
//
// Fill meets the data at a cliff: the pixel beside it is as bright as those further on. True zeros,
// such as deep shadow, are the end of a slope or lie within the noise. Zeros that a threshold has
// left, as in a map of rain, have a small cliff, but it winds along the foot of the data.
#pragma once

#include <cmath>
#include <vector>

#include "core/rect.h"

namespace halotile {

// A band of one patch. A pixel that a mask hides is NaN.
struct PatchBand {
  Size size;
  std::vector<double> values;

  double at(int64_t x, int64_t y) const {
    return x >= 0 && y >= 0 && x < size.width && y < size.height ? values[y * size.width + x] : NAN;
  }
};

struct FillSigns {
  int64_t pixels = 0;
  int64_t solid = 0;   // Those that are in long runs.
  int64_t cliffs = 0;  // Where those meet the data abruptly,
  int64_t slopes = 0;  // and where gently.
  int64_t loose = 0;   // Where its other pixels meet the data gently,
  int64_t noise = 0;   // and so gently that they are part of its noise.

  // How many cliffs are on straight and on winding rims,
  int64_t straight = 0;
  int64_t winding = 0;
  // have data behind them that rise or fall,
  int64_t rising = 0;
  int64_t falling = 0;
  int64_t low = 0;  // and are in the lowest third of their patch's data.

  // With `may_be_warped`, one pixel between the fill and the data may be a blend of both.
  void add(const PatchBand& band, double fill, bool may_be_warped);

  // Dense dead pixels also form some runs.
  bool has_cliffs() const { return cliffs >= 32 && 3 * solid >= pixels; }
  bool is_only_fill() const {
    return has_cliffs() && 4 * (slopes + loose) <= cliffs && noise <= 8 + cliffs / 100;
  }
  // In a large scene, the patches may all miss the rim of a collar.
  bool stands_apart() const { return solid >= 1024 && 3 * solid >= pixels && slopes + loose == 0; }
  bool is_foot_of_data() const {
    return winding > straight && rising > 2 * falling && 5 * low > 3 * cliffs;
  }
};

}  // namespace halotile
