// The weights of a convolution, and the quickest way to apply them. That depends on them alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/rect.h"

namespace halotile {

// result = sum * centre + the sum of weight * (neighbour - centre). That is a convolution in a form
// that is exact on a constant, and loses no precision to a large offset.
struct Taps {
  // Beyond about this many, an FFT is faster on a CPU with AVX2.
  static constexpr int kMost = 168;

  struct Tap {
    std::int16_t x;
    std::int16_t y;
    float weight;
  };

  Rect window;
  float sum = 0;
  int count = 0;
  Tap taps[kMost] = {};  // Neither the centre nor any weight of zero.
};

struct Weights {
  enum class Method : std::uint8_t { direct, separable, fft };

  // Row by row. The centre is the element (rows / 2, columns / 2), as in scipy.ndimage.convolve.
  Weights(Size size, std::span<const double> values);

  int64_t reach() const { return std::max(window.width, window.height) / 2; }

  // FFTs work on squares of this side, fixed to the image. Outputs must be whole ones.
  int64_t cell() const;

  Method method = Method::direct;
  Rect window;
  double sum = 0;
  double magnitude = 0;  // The sum without the signs.
  Taps first;            // All the taps, or if they are separable those down a column,
  Taps second;           // and those along a row.
  std::vector<float> dense;
};

}  // namespace halotile
