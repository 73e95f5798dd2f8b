// What the deblurring solvers share: their arrays, and where in them the problem lies.
//
// The arrays wrap round. The unknown image lies in their top left corner, and the objective ignores
// the rest, so nothing couples its opposite edges. Values are in units of the band's range, and
// measured from one of the tile's own, which leaves float32's digits for the detail.
#pragma once

#include <array>

#include "kernels/deblur/deblur.h"
#include "kernels/fft/fft.h"
#include "kernels/portable.h"
#include "kernels/scratch.h"

namespace halotile::deblur {

struct Vector {
  float x;
  float y;

  HALOTILE_PORTABLE float squared() const { return x * x + y * y; }
};

// The size of the unknown image.
struct Unknown {
  unsigned width;
  unsigned height;

  // The part of a gradient at (x, y) that TV counts. Either may be -1.
  HALOTILE_PORTABLE Vector counted(Vector gradient, int x, int y) const {
    const auto column = static_cast<unsigned>(x);
    const auto row = static_cast<unsigned>(y);
    return {(column < width - 1) & (row < height) ? gradient.x : 0,
            (column < width) & (row < height - 1) ? gradient.y : 0};
  }
};

struct Workspace {
  // The domain for which the GPU has fused kernels, and the pairs of frequencies in a row of
  // theirs.
  static constexpr Size kFusedSize{1024, 1024};
  static constexpr int kPairedStride = 516;

  Size size;
  float* data;                  // f, and zero where M is.
  float* trust;                 // M, in the form that the solver wants it.
  float* u;                     // The start, and after solving the result.
  float* blurred;               // k * u
  std::array<float*, 3> spare;  // For the solver's state.
  Complex* psf;
  std::array<Complex*, 2> spectra;
  float* squared_sines;  // |D|^2 of each column's frequency, then of each row's.
  float* level;          // The one value from which the others are measured.
  std::byte* fft_work;
  std::array<Complex*, 2> paired;  // Only those kernels have these two.
  Complex* twiddles;

  static Workspace in(Scratch& scratch, Size size, bool on_gpu) {
    Workspace space{size};
    for (float** array : {&space.data, &space.trust, &space.u, &space.blurred}) {
      *array = scratch.array<float>(size.area());
    }
    for (float*& array : space.spare) array = scratch.array<float>(size.area());
    space.psf = scratch.array<Complex>(spectrum_size(size).area());
    for (Complex*& array : space.spectra)
      array = scratch.array<Complex>(spectrum_size(size).area());
    space.squared_sines = scratch.array<float>(size.width + size.height);
    space.level = scratch.array<float>(1);
    space.fft_work = scratch.array<std::byte>(Fft::work_bytes(size, on_gpu));
    if (!on_gpu || size != kFusedSize) return space;
    for (Complex*& array : space.paired)
      array = scratch.array<Complex>(2 * kPairedStride * size.height);
    space.twiddles = scratch.array<Complex>(size.width);
    return space;
  }

  Rect frequencies() const { return Rect::of(spectrum_size(size)); }
};

// One band's problem on one device.
template <typename Loop>
struct Problem {
  const Loop& loop;
  const Workspace& space;
  Unknown unknown;
  bool l1;
  float weight;  // In units of the range, as is the next.
  float epsilon;
  float stiffness;  // A bound on M times the PSF's squared spectrum.
};

inline float scaled_weight(const DeblurBand& band, bool l1) {
  return static_cast<float>(std::min(l1 ? band.weight : band.weight / band.range, 1e9));
}

}  // namespace halotile::deblur
