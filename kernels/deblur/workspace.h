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
  std::size_t bytes;

  // Without memory, only `bytes` means anything.
  static Workspace in(std::byte* memory, Size size, bool on_gpu) {
    Workspace space{size};
    const auto take = [&]<typename T>(T*& array, std::size_t count) {
      array = memory != nullptr ? reinterpret_cast<T*>(memory + space.bytes) : nullptr;
      // The gap keeps the arrays of a power of two from competing for the same sets of a cache.
      space.bytes += round_up(static_cast<int64_t>(count * sizeof(T)), 256) + 256;
    };
    space.bytes = -reinterpret_cast<std::uintptr_t>(memory) % 256;
    for (float** array : {&space.data, &space.trust, &space.u, &space.blurred}) {
      take(*array, size.area());
    }
    for (float*& array : space.spare) take(array, size.area());
    take(space.psf, spectrum_size(size).area());
    for (Complex*& array : space.spectra) take(array, spectrum_size(size).area());
    take(space.squared_sines, size.width + size.height);
    take(space.level, 1);
    take(space.fft_work, Fft::work_bytes(size, on_gpu));
    return space;
  }

  Rect frequencies() const { return Rect::of(spectrum_size(size)); }
};

// spectrum *= the PSF's, or its conjugate, and by the factor that the inverse FFT leaves out.
struct Filter {
  Complex* spectrum;
  const Complex* psf;
  int64_t stride;
  float scale;
  float sign;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const int64_t at = y * stride + x;
    const Complex factor{scale * psf[at].real, sign * scale * psf[at].imaginary};
    const Complex product = times({spectrum[at].real, spectrum[at].imaginary}, factor);
    spectrum[at].real = product.real;
    spectrum[at].imaginary = product.imaginary;
  }
};

// One band's problem on one device.
template <typename Loop>
struct Problem {
  const Loop& loop;
  const Fft& fft;
  const Workspace& space;
  Unknown unknown;
  bool l1;
  float weight;  // In units of the range, as is the next.
  float epsilon;
  float stiffness;  // A bound on M times the PSF's squared spectrum.

  void forward(const float* real, Complex* spectrum) const {
    fft.forward(real, spectrum, space.fft_work, loop.queue);
  }
  void inverse(Complex* spectrum, float* real) const {
    fft.inverse(spectrum, real, space.fft_work, loop.queue);
  }

  // to = k * from, or with k turned half round, which is the adjoint. The two may be one array.
  void convolve(const float* from, float* to, bool adjoint = false) const {
    forward(from, space.spectra[0]);
    loop(space.frequencies(),
         Filter{space.spectra[0], space.psf, space.frequencies().width,
                1 / static_cast<float>(space.size.area()), adjoint ? -1.0F : 1.0F});
    inverse(space.spectra[0], to);
  }
};

}  // namespace halotile::deblur
