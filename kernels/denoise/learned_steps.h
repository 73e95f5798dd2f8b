// The per-pixel steps around a denoising network. training/network.py makes the same features.
#pragma once

#include "kernels/denoise/learned.h"
#include "kernels/network/features.h"

namespace halotile::learned {

using unet::Cell;
using unet::compressed;
using unet::or_zero;

inline constexpr int kTaps = 2 * kMeanRadius + 1;
inline constexpr float kPhotoUnit = 0.02F;  // A photo's detail is measured in this share of white.
inline constexpr float kHuge = 1e30F;

// The taps of a Gaussian of sigma 4.
struct Taps {
  float values[kTaps]{};

  Taps() {
    for (int i = 0; i < kTaps; ++i) {
      values[i] = static_cast<float>(std::exp(-(i - kMeanRadius) * (i - kMeanRadius) / 32.0));
    }
  }
};

// Puts pixel values into units of their noise. With shot noise this is Anscombe's square root,
// continued by a straight line where the noise has reached its floor.
struct NoiseUnits {
  float origin = 0;
  float scale = 1;  // Makes the noise at `origin` one.
  float slope = 0;  // The variance's growth for each scaled unit.
  float least = 1;  // The smallest variance.

  HALOTILE_PORTABLE float scaled(float value) const {
    return limited((value - origin) * scale, kHuge);
  }
  HALOTILE_PORTABLE float variance(float value) const { return 1 + slope * scaled(value); }

  HALOTILE_PORTABLE float operator()(float value) const {
    const float own = variance(value);
    const float level = std::sqrt(greater(own, least));
    const float beyond = own < least ? (own - least) / slope : 0;
    return 2 * (scaled(value) - beyond) / (1 + level) + beyond / level;
  }

  // Returns by how much a value falls when `noise` of these units is taken from it. The square root
  // lowers a noisy area's mean, and the last term puts that back.
  HALOTILE_PORTABLE float change(float value, float noise) const {
    const float own = variance(value);
    const float bend = own < least ? 0 : slope / 4;
    return (noise * std::sqrt(greater(own, least)) - bend * (noise * noise + 1)) / scale;
  }
};

struct Unchanged {
  HALOTILE_PORTABLE float operator()(float value) const { return value; }
};

struct Invalid {
  Plane<float> to;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const { *to.at(x, y) = kInvalid; }
};

template <typename Function>
struct Map {
  Plane<const float> from;
  Plane<float> to;
  Function function;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *to.at(x, y) = function(*from.at(x, y));
  }
};

struct SumRows {
  Plane<const float> values;
  Plane<float> sums;
  Plane<float> weights;
  Taps taps;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float* first = values.at(x - kMeanRadius, y);
    float sum = 0;
    float weight = 0;
    HALOTILE_UNROLL
    for (int i = 0; i < kTaps; ++i) {
      sum += taps.values[i] * or_zero(first[i]);
      weight += is_valid(first[i]) ? taps.values[i] : 0;
    }
    *sums.at(x, y) = sum;
    *weights.at(x, y) = weight;
  }
};

// Finishes the mean of the valid pixels. It is zero where there are none.
struct SumColumns {
  Plane<const float> values;
  Plane<const float> sums;
  Plane<const float> weights;
  Plane<float> mean;
  Plane<float> detail;
  Taps taps;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float* first_sum = sums.at(x, y - kMeanRadius);
    const float* first_weight = weights.at(x, y - kMeanRadius);
    float sum = 0;
    float weight = 0;
    HALOTILE_UNROLL
    for (int i = 0; i < kTaps; ++i) {
      sum += taps.values[i] * first_sum[i * sums.stride];
      weight += taps.values[i] * first_weight[i * sums.stride];
    }
    const float own = sum / greater(weight, 1e-6F);
    *mean.at(x, y) = own;
    *detail.at(x, y) = *values.at(x, y) - own;
  }
};

// Reflects a run of pixels in each mirror. A band's invalid pixel counts as having no detail, and a
// component is invalid only where every band is.
template <int Columns>
struct Reflect {
  Planes<float> planes;
  const float* first_mirror;
  int mirror_step;
  int mirrors;

  HALOTILE_PORTABLE void operator()(int64_t run, int64_t y) const {
    float* first = planes.first.at(planes.rect().x + run * Columns, y);
    float unknown[Columns];
    for (float& each : unknown) each = kInvalid;
    for (int band = 0; band < planes.count; ++band) {
      float* values = first + band * planes.spacing;
      for (int i = 0; i < Columns; ++i) {
        unknown[i] = is_valid(values[i]) ? 0 : unknown[i];
        values[i] = or_zero(values[i]);
      }
    }
    const float* mirror = first_mirror;
    for (int k = 0; k < mirrors; ++k, mirror += mirror_step) {
      float along[Columns];
      for (int i = 0; i < Columns; ++i) along[i] = unknown[i];
      for (int band = 0; band < planes.count; ++band) {
        const float share = mirror[band];
        for (int i = 0; i < Columns; ++i) along[i] += share * first[band * planes.spacing + i];
      }
      for (int band = 0; band < planes.count; ++band) {
        const float share = mirror[band];
        for (int i = 0; i < Columns; ++i) first[band * planes.spacing + i] -= share * along[i];
      }
    }
  }
};

template <typename Number>
struct MeasuredFeatures {
  Plane<const float> detail;
  float scale;
  Plane<const float> guide;
  float guide_scale;  // Zero if there is no guide.
  float grain;
  unet::Cells<Cell<Number>> cells;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    Cell<Number> cell;
    float share = 0;
    HALOTILE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const float own = *detail.at(2 * x + i % 2, 2 * y + i / 2);
      cell.features[i] = compressed(own * scale);
      cell.features[4 + i] = compressed(*guide.at(2 * x + i % 2, 2 * y + i / 2) * guide_scale);
      cell.features[8 + i] = is_valid(own) ? 0.0F : 1.0F;
      share += is_valid(own) ? 0.25F : 0;
    }
    cell.features[12] = share;
    cell.features[13] = share * grain;
    cell.features[14] = cell.features[15] = 0.0F;
    *cells.at(x, y) = cell;
  }
};

template <typename Number>
struct PhotoFeatures {
  Planes<const float> details;  // For a grey photo, these are three views of one plane.
  Planes<const float> means;
  float hint;
  float extra;
  unet::Cells<Cell<Number>> cells;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    Cell<Number> cell;
    float share = 0;
    float light = 0;
    HALOTILE_UNROLL
    for (int i = 0; i < 4; ++i) {
      bool valid = false;
      float sum = 0;
      float most = -kHuge;
      HALOTILE_UNROLL
      for (int band = 0; band < 3; ++band) {
        const float detail = *details[band].at(2 * x + i % 2, 2 * y + i / 2);
        const float mean = *means[band].at(2 * x + i % 2, 2 * y + i / 2) * kPhotoUnit;
        cell.features[4 * band + i] = compressed(detail);
        valid |= is_valid(detail);
        sum += mean;
        most = greater(most, mean);
      }
      share += valid ? 0.25F : 0;
      light += valid ? 0.25F * limited(sum / 3 + most - 1, 1) : 0;
    }
    cell.features[12] = light;
    cell.features[13] = share * hint;
    cell.features[14] = share;
    cell.features[15] = share * extra;
    *cells.at(x, y) = cell;
  }
};

// Replaces a cell's detail by its noise. The network returns part of that as a share of the detail,
// which is all of it where the picture is flat.
template <typename Number>
struct TakeMeasuredNoise {
  unet::Cells<Cell<Number>> cells;
  float limit;
  float level;
  float over_level;
  Plane<float> detail;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const Number* found = cells.at(x, y)->features;
    HALOTILE_UNROLL
    for (int i = 0; i < 4; ++i) {
      float& own = *detail.at(2 * x + i % 2, 2 * y + i / 2);
      const float share = 0.5F * static_cast<float>(found[4 + i]);
      const float noise =
          static_cast<float>(found[i]) + share * limited(or_zero(own * over_level), 4);
      own = level * limited(or_zero(noise), limit);
    }
  }
};

// Spreads the network's result for a cell over its pixels, as the mean of `count` bands.
template <typename Number>
struct TakePhotoNoise {
  unet::Cells<Cell<Number>> cells;
  int first;
  int count;
  float limit;
  Plane<float> noise;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const Number* found = cells.at(x, y)->features;
    HALOTILE_UNROLL
    for (int i = 0; i < 4; ++i) {
      float sum = 0;
      for (int band = first; band < first + count; ++band) {
        sum += static_cast<float>(found[4 * band + i]);
      }
      *noise.at(2 * x + i % 2, 2 * y + i / 2) =
          limited(or_zero(sum) / static_cast<float>(count), limit);
    }
  }
};

struct RangeOfRows {
  Plane<const float> values;
  Plane<float> lowest;
  Plane<float> highest;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float* first = values.at(x - kMeanRadius, y);
    float low = FLT_MAX;
    float high = -FLT_MAX;
    HALOTILE_UNROLL
    for (int i = 0; i < kTaps; ++i) {
      low = lesser(low, first[i]);
      high = greater(high, first[i]);
    }
    *lowest.at(x, y) = low;
    *highest.at(x, y) = high;
  }
};

struct Subtract {
  Plane<const float> input;
  Plane<const float> noise;
  Plane<const float> lowest;
  Plane<const float> highest;
  NoiseUnits units;
  float share;
  Plane<float> output;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float* first_low = lowest.at(x, y - kMeanRadius);
    const float* first_high = highest.at(x, y - kMeanRadius);
    float low = FLT_MAX;
    float high = -FLT_MAX;
    HALOTILE_UNROLL
    for (int i = 0; i < kTaps; ++i) {
      low = lesser(low, first_low[i * lowest.stride]);
      high = greater(high, first_high[i * lowest.stride]);
    }
    const float value = *input.at(x, y);
    const float result = value - or_zero(share * units.change(value, *noise.at(x, y)));
    *output.at(x, y) = greater(lesser(result, high), low);
  }
};

}  // namespace halotile::learned
