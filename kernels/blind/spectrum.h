// The power spectrum of an image's gradient, from which the blur is estimated. This spectrum is
// roughly flat for a sharp picture of nearly anything, and a blur multiplies it by the squared
// magnitude of the PSF's spectrum.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

#include "core/plane.h"
#include "kernels/deblur/light.h"
#include "kernels/deblur/psf.h"
#include "kernels/fft/fft.h"
#include "kernels/noise/noise.h"

namespace halotile {

inline constexpr int64_t kSpectrumSide = 256;

// A value for each frequency of a real FFT.
using Power = std::vector<float>;
inline constexpr Size kPowerSize = spectrum_size({kSpectrumSide, kSpectrumSide});

// A spatial frequency in radians per pixel, with y pointing up.
struct Frequency {
  double x;
  double y;

  double length() const { return std::sqrt(x * x + y * y); }
};

// Calls visit(index, frequency) for every frequency except zero.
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

// Returns a PSF's squared gain at each frequency.
Power power_of(const Psf& psf);

struct SpectrumWindow {
  Plane<const float> pixels;  // At most kSpectrumSide pixels on each side.
  // Pixels that reach `least` or `most` may be clipped. Clipped and invalid pixels are faded out,
  // since their edges would be mistaken for sharp detail.
  float least = 0;
  float most = 0;
  float unit = 1;
  LightCurve light;
  Noise noise;
};

// Power spectra summed over windows. They are not normalised, since only their shapes and ratios
// matter.
struct Spectrum {
  Power power = Power(kPowerSize.area());
  Power noise = Power(kPowerSize.area());  // The part of `power` that is due to noise.
  Size largest_window;
  double pixels = 0;  // The number of pixels summed, each counted by its squared weight.

  static std::size_t scratch_bytes();
  void add(const SpectrumWindow& window, std::byte* scratch);
  void add(const Spectrum& other);

  // Returns the factor by which a PSF multiplies `power`. The windows smear it, and so fill in its
  // narrow dips.
  Power gains_of(const Psf& psf) const;

  // Returns the share of the power that lies in narrow peaks, as that of a repeating pattern does.
  double periodic_share() const;
};

}  // namespace halotile
