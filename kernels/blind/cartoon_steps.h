// The arrays and the per-pixel steps of drawing a cartoon.
#pragma once

#include "kernels/deblur/spectral.h"

namespace halotile::cartoon {

using deblur::Vector;

struct Workspace {
  float* u;
  float* spare;
  float* sines;
  Complex* psf;
  std::array<Complex*, 4> spectra;
  std::byte* fft_work;
  std::uint8_t* known;

  static Workspace in(Scratch& scratch, Size size) {
    const auto spectrum = [&] { return scratch.array<Complex>(spectrum_size(size).area()); };
    return {scratch.array<float>(size.area()),
            scratch.array<float>(size.area()),
            scratch.array<float>(size.width + size.height),
            spectrum(),
            {spectrum(), spectrum(), spectrum(), spectrum()},
            scratch.array<std::byte>(Fft::work_bytes(size, false)),
            scratch.array<std::uint8_t>(size.area())};
  }
};

// Returns `slope` if it is an edge, and otherwise zero.
inline Vector edge(Vector slope, float threshold) {
  const float kept = slope.squared() > threshold ? 1 : 0;
  return {kept * slope.x, kept * slope.y};
}

// to = -div(the edges of u)
struct Divergence {
  const float* u;
  float* to;
  float threshold;

  void operator()(const Site& site) const {
    const float* at = u + site.at;
    const Vector here = edge({at[site.right] - *at, at[site.down] - *at}, threshold);
    const Vector left =
        edge({*at - at[site.left], at[site.left + site.down] - at[site.left]}, threshold);
    const Vector up = edge({at[site.up + site.right] - at[site.up], *at - at[site.up]}, threshold);
    to[site.at] = left.x - here.x + up.y - here.y;
  }
};

// The frequencies of a half spectrum, and the gradient's squared gain at each.
struct Frequencies {
  int64_t stride;
  const float* along;
  const float* down;

  int64_t at(int64_t x, int64_t y) const { return y * stride + x; }
  float roughness(int64_t x, int64_t y) const { return along[x] + down[y]; }
};

// Replaces the spectrum of the edges' divergence by that of the u which best fits both the edges
// and the picture.
struct Solve {
  Frequencies frequencies;
  const Complex* psf;
  const Complex* picture;
  Complex* spectrum;
  float pull;
  float scale;

  void operator()(int64_t x, int64_t y) const {
    const int64_t at = frequencies.at(x, y);
    const Complex k{psf[at].real, psf[at].imaginary};
    const Complex matched = times(conjugate(k), {picture[at].real, picture[at].imaginary});
    const float gain = scale / (squared(k) + pull * frequencies.roughness(x, y));
    spectrum[at].real = gain * (matched.real + pull * spectrum[at].real);
    spectrum[at].imaginary = gain * (matched.imaginary + pull * spectrum[at].imaginary);
  }
};

struct Guess {
  const std::uint8_t* known;
  const float* predicted;
  float* values;

  void operator()(const Site& site) const {
    const float value = values[site.at];
    const float guess = predicted[site.at];
    values[site.at] = known[site.at] != 0 ? value : guess;
  }
};

// One component of u's edges, where the picture is known.
template <bool kDown>
struct KnownEdges {
  const std::uint8_t* known;
  const float* u;
  float* to;
  float threshold;

  void operator()(const Site& site) const {
    const float* at = u + site.at;
    const Vector slope = edge({at[site.right] - *at, at[site.down] - *at}, threshold);
    to[site.at] = static_cast<float>(known[site.at]) * (kDown ? slope.y : slope.x);
  }
};

// Replaces predicted slopes by the picture's own, where it has them.
template <bool kDown>
struct KnownSlopes {
  const std::uint8_t* known;
  const float* values;
  float* slopes;

  void operator()(const Site& site) const {
    const int64_t next = site.at + (kDown ? site.down : site.right);
    const float own = values[next] - values[site.at];
    const float predicted = slopes[site.at];
    slopes[site.at] = (known[site.at] & known[next]) != 0 ? own : predicted;
  }
};

// to = first * second * scale
struct Product {
  int64_t stride;
  const Complex* first;
  const Complex* second;
  Complex* to;
  float scale;

  void operator()(int64_t x, int64_t y) const {
    const int64_t at = y * stride + x;
    const Complex product =
        times({first[at].real, first[at].imaginary}, {second[at].real, second[at].imaginary});
    to[at].real = scale * product.real;
    to[at].imaginary = scale * product.imaginary;
  }
};

// Adds conj(first) * second to `sum`. High frequencies count less, since slopes amplify their
// noise.
struct Correlate {
  Frequencies frequencies;
  const Complex* first;
  const Complex* second;
  Complex* sum;
  float scale;

  void operator()(int64_t x, int64_t y) const {
    const int64_t at = frequencies.at(x, y);
    const Complex product =
        times({first[at].real, -first[at].imaginary}, {second[at].real, second[at].imaginary});
    const float weight = scale / (1 + 0.5F * frequencies.roughness(x, y));
    sum[at].real += weight * product.real;
    sum[at].imaginary += weight * product.imaginary;
  }
};

}  // namespace halotile::cartoon
