// The power spectrum of an image's gradient, from which its blur is estimated. A sharp picture of
// nearly anything has a roughly level one, and a blur multiplies it by the square of its own.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

#include "core/plane.h"
#include "kernels/deblur/light.h"
#include "kernels/fft/fft.h"
#include "kernels/noise/noise.h"

namespace halotile {

inline constexpr int64_t kSpectrumSide = 256;

// A value for each frequency of a real FFT.
using Power = std::vector<float>;
inline constexpr Size kPowerSize = spectrum_size({kSpectrumSide, kSpectrumSide});

// In radians a pixel, with y up.
struct Frequency {
  double x;
  double y;

  double length() const { return std::sqrt(x * x + y * y); }
};

// Calls visit(index, frequency) for each but the zero frequency.
template <typename Visit>
void for_each_frequency(const Visit& visit) {
  constexpr double kStep = 2 * std::numbers::pi / kSpectrumSide;
  for (int64_t index = 1; index < kPowerSize.area(); ++index) {
    const int64_t row = index / kPowerSize.width;
    const int64_t up = 2 * row < kSpectrumSide ? -row : kSpectrumSide - row;
    visit(index, Frequency{kStep * static_cast<double>(index % kPowerSize.width),
                           kStep * static_cast<double>(up)});
  }
}

struct SpectrumWindow {
  Plane<const float> pixels;  // At most kSpectrumSide a side.
  float least = 0;            // Pixels at either of these may be clipped. They and the invalid ones
  float most = 0;             // are faded out, since their edges would pass for sharp detail.
  float unit = 1;
  LightCurve light;
  Noise noise;
};

// Sums over windows. They are not divided by anything, since only their shapes and ratios matter.
struct Spectrum {
  Power power = Power(kPowerSize.area());
  Power noise = Power(kPowerSize.area());  // The part of it that the windows' noise accounts for.
  double pixels = 0;                       // How many went into it, by their weights.

  static std::size_t scratch_bytes();
  void add(const SpectrumWindow& window, std::byte* scratch);
  void add(const Spectrum& other);
};

}  // namespace halotile
