// The per-pixel steps of deblurring with the network. prior_loops.h puts them in order.
#pragma once

#include "kernels/deblur/schedule.h"
#include "kernels/fft/fft.h"
#include "kernels/network/features.h"

namespace halotile::deblur::prior {

// to = exp(-decay |D|^2), for each column's frequency and then for each row's.
struct Fading {
  const float* squared_sines;
  float decay;
  float* to;

  HALOTILE_PORTABLE void operator()(int64_t at, int64_t /*row*/) const {
    to[at] = std::exp(-decay * squared_sines[at]);
  }
};

// Multiplies a wrapped PSF by the distance from its centre of mass along one axis. The transform of
// that is the slope of the PSF's spectrum.
struct Lever {
  const float* psf;
  Size size;
  bool down;
  Blunting blunting;
  float* to;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const int at = static_cast<int>(down ? y : x);
    const int length = static_cast<int>(down ? size.height : size.width);
    const auto offset = static_cast<float>(2 * at < length ? at : at - length);
    const float distance = offset - (down ? blunting.centre_y : blunting.centre_x);
    to[y * size.width + x] = psf[y * size.width + x] * distance / blunting.length;
  }
};

struct AddPower {
  const Complex* spectrum;
  bool is_first;
  float* power;

  HALOTILE_PORTABLE void operator()(int64_t at, int64_t /*row*/) const {
    power[at] = (is_first ? 0 : power[at]) + squared({spectrum[at].real, spectrum[at].imaginary});
  }
};

// What the filters are made of. Each includes the scale that the inverse transform lacks.
struct Frequencies {
  // Even coarse noise is taken to have this share of its power everywhere.
  static constexpr float kWhiteShare = 0.15F;

  const Complex* psf;
  const float* power;  // The PSF's, with its zeros blunted.
  const float* squared_sines;
  const float* fading;
  int64_t stride;
  int64_t width;  // The rows' entries follow so many of the columns'.
  float scale;

  HALOTILE_PORTABLE Complex psf_at(int64_t x, int64_t y) const {
    return {psf[y * stride + x].real, psf[y * stride + x].imaginary};
  }
  HALOTILE_PORTABLE float faded(int64_t x, int64_t y) const {
    return fading[x] * fading[width + y];
  }
  HALOTILE_PORTABLE float gain(int64_t x, int64_t y, const Penalty& penalty) const {
    const float cost =
        penalty.on_values + penalty.on_gradients * (squared_sines[x] + squared_sines[width + y]);
    return scale / (power[y * stride + x] + cost * (kWhiteShare + (1 - kWhiteShare) * faded(x, y)));
  }
};

HALOTILE_PORTABLE void put(Complex& to, Complex value, float factor) {
  to.real = value.real * factor;
  to.imaginary = value.imaginary * factor;
}

struct Soften {
  Frequencies at;
  Complex* spectrum;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    Complex& own = spectrum[y * at.stride + x];
    put(own, {own.real, own.imaginary}, at.scale * at.faded(x, y));
  }
};

// Keeps the part of a misfit that a change to the estimate would explain.
struct Explain {
  Frequencies at;
  Penalty penalty;
  Complex* spectrum;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    Complex& own = spectrum[y * at.stride + x];
    put(own, {own.real, own.imaginary}, squared(at.psf_at(x, y)) * at.gain(x, y, penalty));
  }
};

// Turns a misfit into that change. With kBold, also finds what a bolder change would add to it.
template <bool kBold>
struct Deconvolve {
  Frequencies at;
  Penalty penalty;
  Complex* spectrum;
  Penalty bold_penalty;
  Complex* bolder;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    Complex& own = spectrum[y * at.stride + x];
    const Complex matched = times(conjugate(at.psf_at(x, y)), {own.real, own.imaginary});
    const float gain = at.gain(x, y, penalty);
    put(own, matched, gain);
    if constexpr (kBold)
      put(bolder[y * at.stride + x], matched, at.gain(x, y, bold_penalty) - gain);
  }
};

// Replaces the blurred estimate by its misfit.
struct FindMisfit {
  const float* data;
  const float* trust;
  float* misfit;

  HALOTILE_PORTABLE void operator()(int64_t at, int64_t /*row*/) const {
    misfit[at] = trust[at] * (data[at] - misfit[at]);
  }
};

// Where nothing was observed, any misfit is as true as another. This moves towards the one that the
// smallest change explains, which is the one that does not ring.
struct FillMisfit {
  const float* explained;
  const float* trust;
  float step;
  float* misfit;

  HALOTILE_PORTABLE void operator()(int64_t at, int64_t /*row*/) const {
    misfit[at] += step * (1 - trust[at]) * (explained[at] - misfit[at]);
  }
};

// Turns red, green and blue into their mean and two differences, or with kBack the other way.
template <bool kBack>
struct TurnColours {
  Planes<float> planes;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    constexpr float kRootOfHalf = 0.70710678F;
    constexpr float kRootOfSix = 2.4494897F;
    float& first = *planes[0].at(x, y);
    float& second = *planes[1].at(x, y);
    float& third = *planes[2].at(x, y);
    if constexpr (kBack) {
      const float warm = kRootOfSix / 2 * second;
      const float pink = kRootOfHalf * third;
      second = first - 2 * pink;
      third = first - warm + pink;
      first += warm + pink;
    } else {
      const float luma = (first + second + third) * (1.0F / 3);
      const float warm = (first - third) * (1 / kRootOfSix);
      third = (luma - second) * kRootOfHalf;
      second = warm;
      first = luma;
    }
  }
};

struct AddTo {
  const float* from;
  float* to;

  HALOTILE_PORTABLE void operator()(int64_t at, int64_t /*row*/) const { to[at] += from[at]; }
};

HALOTILE_PORTABLE float cell_mean(const Plane<const float>& pixels, int64_t x, int64_t y) {
  const float* top = pixels.at(2 * x, 2 * y);
  return 0.25F * (top[0] + top[1] + top[pixels.stride] + top[pixels.stride + 1]);
}

// Averages each cell's pixels. Beyond `cells`, the nearest of them is repeated.
struct Coarsen {
  Plane<const float> from;
  Rect cells;
  Plane<float> to;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *to.at(x, y) = cell_mean(from, std::clamp(x, cells.x, cells.right() - 1),
                             std::clamp(y, cells.y, cells.bottom() - 1));
  }
};

// One direction of a Gaussian with a sigma of two cells.
struct SmoothCells {
  static constexpr int kRadius = 4;
  Plane<const float> from;
  int64_t step;
  Plane<float> to;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    constexpr float kTaps[] = {0.20416369F, 0.18017382F, 0.12383154F, 0.06628225F, 0.02763055F};
    const float* middle = from.at(x, y);
    float sum = kTaps[0] * middle[0];
    HALOTILE_UNROLL
    for (int i = 1; i <= kRadius; ++i) sum += kTaps[i] * (middle[-i * step] + middle[i * step]);
    *to.at(x, y) = sum;
  }
};

// The size of the errors that the network is to remove from a cell. Noise is even in stored values,
// so in linear light it grows with the brightness.
template <int Bands>
struct Units {
  float unit;
  float over_white;  // Zero unless the values are linear light.
  const float* levels;
  float over_range;

  HALOTILE_PORTABLE float at(float luma) const {
    float level = 0;
    for (int band = 0; band < Bands; ++band) level += levels[band] * (over_range / Bands);
    const float light = lesser(greater((luma + level) * over_white, 0), 1);
    return unit * (over_white > 0 ? std::sqrt(0.02F + 4 * light) : 1);
  }
};

// What the network's features are made of, and what its result applies to.
template <int Bands>
struct Evidence {
  Planes<const float> before;  // The components before the round's change, and after it.
  Planes<const float> after;
  Plane<const float> bolder;
  Planes<const float> trust;
  Planes<const float> means;  // For each cell.
  Units<Bands> units;
};

template <typename Number, int Bands>
struct Features {
  Evidence<Bands> of;
  float progress;  // From -1 in the first round to 1 in the last.
  unet::Cells<unet::Cell<Number>> cells;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float mean = *of.means[0].at(x, y);
    float details[unet::kFeatures] = {};
    HALOTILE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int64_t column = 2 * x + i % 2;
      const int64_t row = 2 * y + i / 2;
      const float luma = *of.after[0].at(column, row);
      details[i] = luma - mean;
      details[4 + i] = luma - *of.before[0].at(column, row);
      details[8 + i] = *of.bolder.at(column, row);
    }
    float trust = cell_mean(of.trust[0], x, y);
    HALOTILE_UNROLL
    for (int part = 1; part < Bands; ++part) {
      details[13 + part] = 2 * (cell_mean(of.after[part], x, y) - *of.means[part].at(x, y));
      trust += cell_mean(of.trust[part], x, y);
    }
    const float scale = 1 / of.units.at(mean);
    unet::Cell<Number> cell;
    HALOTILE_UNROLL
    for (int i = 0; i < unet::kFeatures; ++i)
      cell.features[i] = unet::compressed(details[i] * scale);
    cell.features[12] = trust * (1.0F / Bands);
    cell.features[13] = progress;
    *cells.at(x, y) = cell;
  }
};

// The network returns each component's error, and how much of the bolder change to take. No error
// is believed that is far above all the cell's detail, so a flat area stays exactly as it is.
template <typename Number, int Bands>
struct Clean {
  Evidence<Bands> of;
  unet::Cells<unet::Cell<Number>> cells;
  Planes<float> to;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const unet::Cell<Number> cell = *cells.at(x, y);
    const float mean = *of.means[0].at(x, y);
    const float unit = of.units.at(mean);
    float limit = 0;
    HALOTILE_UNROLL
    for (int i = 0; i < 4; ++i) {
      limit += 4 * (std::abs(*of.after[0].at(2 * x + i % 2, 2 * y + i / 2) - mean) +
                    std::abs(*of.bolder.at(2 * x + i % 2, 2 * y + i / 2)));
    }
    const auto found = [&](int i, float scale, float most) {
      return limited(scale * unet::or_zero(static_cast<float>(cell.features[i])), most);
    };
    HALOTILE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int64_t column = 2 * x + i % 2;
      const int64_t row = 2 * y + i / 2;
      const float bolder = found(12 + i, 0.25F, 1) * *of.bolder.at(column, row);
      *to[0].at(column, row) = *of.after[0].at(column, row) + (bolder - found(i, unit, limit));
      HALOTILE_UNROLL
      for (int part = 1; part < Bands; ++part) {
        *to[part].at(column, row) =
            *of.after[part].at(column, row) - found(4 * part + i, unit / 2, limit);
      }
    }
  }
};

struct Copy {
  Plane<const float> from;
  Plane<float> to;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const { *to.at(x, y) = *from.at(x, y); }
};

}  // namespace halotile::deblur::prior
