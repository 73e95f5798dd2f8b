// Per-pixel steps before and after a deblurring solver. They prepare a band's data, its weights M
// and an initial guess without holes, and store the result.
#pragma once

#include <cfloat>

#include "kernels/deblur/workspace.h"

namespace halotile::deblur {

// The limit on a value's distance from the tile's level, in units of the range. Sums of squares of
// such values stay finite, even after amplification.
inline constexpr float kLargest = 1e9F;

HALOTILE_PORTABLE float nearest_in(const Plane<const float>& plane, int64_t x, int64_t y) {
  const Rect& rect = plane.rect;
  return *plane.at(std::clamp(x, rect.x, rect.right() - 1),
                   std::clamp(y, rect.y, rect.bottom() - 1));
}

// Fills an invalid pixel with the mid-range of the valid pixels that lie `step` away. Repeating
// this with doubling steps fills every hole from roughly the nearest valid pixels.
struct Spread {
  Plane<const float> from;
  Plane<float> to;
  int64_t step;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    float value = *from.at(x, y);
    if (!is_valid(value)) {
      float least = FLT_MAX;
      float most = -FLT_MAX;
      for (int i = 0; i < 9; ++i) {
        const float other = nearest_in(from, x + (i % 3 - 1) * step, y + (i / 3 - 1) * step);
        least = lesser(least, other);
        most = greater(most, other);
      }
      if (least <= most) value = least / 2 + most / 2;
    }
    *to.at(x, y) = value;
  }
};

struct Extend {
  Plane<const float> from;
  Plane<float> to;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *to.at(x, y) = nearest_in(from, x, y);
  }
};

HALOTILE_PORTABLE void put_in_order(float& low, float& high) {
  const float least = lesser(low, high);
  high = greater(high, low);
  low = least;
}

// The 5 x 5 median, by forgetful selection: neither extreme of any 14 values can be the median of
// 25, so both are dropped and the next value comes in.
struct Median {
  static constexpr int kReach = 2;
  Plane<const float> from;
  Plane<float> to;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float* corner = from.at(x - kReach, y - kReach);
    float kept[14];
    HALOTILE_UNROLL
    for (int i = 0; i < 14; ++i) kept[i] = corner[i / 5 * from.stride + i % 5];
    HALOTILE_UNROLL
    for (int last = 13; last >= 2; --last) {
      HALOTILE_UNROLL
      for (int i = 1; i < 14; ++i) {
        if (i <= last) put_in_order(kept[0], kept[i]);
      }
      HALOTILE_UNROLL
      for (int i = 1; i < 13; ++i) {
        if (i < last) put_in_order(kept[i], kept[last]);
      }
      const int next = 27 - last;
      if (next < 25) kept[0] = corner[next / 5 * from.stride + next % 5];
    }
    *to.at(x, y) = kept[1];
  }
};

// Chooses the tile's level, the value that is subtracted from every pixel. It is the median of
// three widely spaced pixels, so that one outlier cannot become the level.
struct FindLevel {
  Plane<const float> filled;
  float* level;

  HALOTILE_PORTABLE void operator()(int64_t /*x*/, int64_t /*y*/) const {
    const Rect& rect = filled.rect;
    const auto quarter = [&](int i) {
      return *filled.at(rect.x + rect.width * i / 4, rect.y + rect.height * i / 4);
    };
    float low = quarter(1);
    float high = quarter(2);
    put_in_order(low, high);
    const float middle = greater(low, lesser(high, quarter(3)));
    *level = is_valid(middle) ? middle : 0;
  }
};

// Converts stored values to linear light, and removes spikes. A spike is a pixel that lies outside
// its neighbours' range by more than both `least_spike` and three times their spread. It cannot
// have come through a PSF and would cause ringing, so it is replaced by their mid-range.
struct Prepare {
  Plane<const float> from;
  Plane<float> to;
  LightCurve light;
  float least_spike;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    float value = *from.at(x, y);
    if (from.rect.grown(-1).contains(x, y) && std::abs(value - *from.at(x - 1, y)) > least_spike) {
      float least = FLT_MAX;
      float most = -FLT_MAX;
      for (int i = 0; i < 9; ++i) {
        if (i == 4) continue;
        const float other = *from.at(x + i % 3 - 1, y + i / 3 - 1);
        least = is_valid(other) ? lesser(least, other) : -FLT_MAX;
        most = greater(most, other);
      }
      const float gap = greater(value - most, least - value);
      if (gap > greater(least_spike, 3 * (most - least))) value = least / 2 + most / 2;
    }
    *to.at(x, y) = light.white > 0 ? light.to_linear(value) : value;
  }
};

// The lower limit on the light curve's slope. Without it, the deepest shadows would count thirteen
// times as much as the middle tones.
inline constexpr float kLeastSlope = 0.25F;

struct Saturation {
  float level;
  // Within this many pixels of a saturated one, the light is also treated as unknown.
  int64_t margin;
  // This many pixels inside a highlight, the scene itself is taken to be that bright.
  int64_t depth;
};

struct Load {
  Plane<const float> stored;
  Plane<const float> light;
  Plane<const float> alpha;
  Plane<const float> filled;
  LightCurve curve;
  const float* level;
  float scale;
  Plane<float> data;
  float* trust;
  float* u;

  HALOTILE_PORTABLE float scaled(float value) const {
    return is_valid(value) ? limited((value - *level) * scale, kLargest) : 0;
  }

  HALOTILE_PORTABLE float trust_at(int64_t x, int64_t y) const {
    float weight = alpha ? lesser(*alpha.at(x, y), 1) : 1;
    if (curve.white > 0) {
      weight /= greater(curve.slope(*stored.at(x, y), *light.at(x, y)), kLeastSlope);
    }
    return weight;
  }

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const int64_t at = data.at(x, y) - data.data;
    const float value = light.rect.contains(x, y) ? *light.at(x, y) : kInvalid;
    data.data[at] = scaled(value);
    trust[at] = is_valid(value) ? trust_at(x, y) : 0;
    u[at] = scaled(nearest_in(filled, x, y));
  }
};

// Sets M to zero at saturated pixels and in a margin around them. Specks and corners get no margin,
// since little light is lost there. Overlapping writes are harmless, because all of them write
// zero.
struct DropSaturated {
  Plane<const float> stored;
  Saturation saturation;
  Plane<float> trust;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    if (!(*stored.at(x, y) >= saturation.level)) return;
    int saturated = 0;
    for (int i = 0; i < 9; ++i) {
      saturated += nearest_in(stored, x + i % 3 - 1, y + i / 3 - 1) >= saturation.level ? 1 : 0;
    }
    const Rect around =
        Rect{x, y, 1, 1}.grown(saturated >= 6 ? saturation.margin : 0).clipped(stored.rect);
    for (int64_t row = around.y; row < around.bottom(); ++row) {
      for (int64_t column = around.x; column < around.right(); ++column) *trust.at(column, row) = 0;
    }
  }
};

// Keeps the interior of a highlight at least as bright as the input. No data term constrains those
// pixels, so TV would gradually darken them.
struct KeepHighlights {
  Plane<const float> stored;
  Saturation saturation;
  Plane<float> output;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    if (!(*stored.at(x, y) >= saturation.level)) return;
    const int64_t depth = saturation.depth;
    for (int i = 0; i < 9; ++i) {
      if (nearest_in(stored, x + (i % 3 - 1) * depth, y + (i / 3 - 1) * depth) < saturation.level)
        return;
    }
    *output.at(x, y) = greater(*output.at(x, y), *stored.at(x, y));
  }
};

struct Store {
  Plane<const float> input;
  Plane<const float> u;
  const float* level;
  float range;
  LightCurve light;
  float ceiling;
  float in_holes;  // Added to the result in holes: NaN to keep them, or zero to fill them.
  Plane<float> output;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float value = *level + *u.at(x, y) * range;
    const float stored = lesser(light.white > 0 ? light.to_stored(value) : value, ceiling);
    *output.at(x, y) = limited(stored, FLT_MAX) + (is_valid(*input.at(x, y)) ? 0 : in_holes);
  }
};

// Returns the initial guess: the input with its holes filled and, for L1, its impulses removed by a
// median. The result may be stored in one of the first two spare arrays.
template <typename Loop>
Plane<const float> first_guess(const Loop& loop, const std::array<float*, 3>& spare,
                               Plane<const float> guess, bool holes, bool l1) {
  const Rect rect = guess.rect;
  int turn = 0;
  const auto next = [&](const Rect& area) {
    return Plane<float>{spare.at(turn++ % 2), area.width, area};
  };
  for (int64_t step = 1; holes && step < std::max(rect.width, rect.height); step *= 2) {
    const Plane<float> to = next(rect);
    loop(rect, Spread{guess, to, step});
    guess = to.view();
  }
  if (!l1) return guess;
  const Plane<float> padded = next(rect.grown(Median::kReach));
  const Plane<float> median = next(rect);
  loop(padded.rect, Extend{guess, padded});
  loop(rect, Median{padded.view(), median});
  return median.view();
}

}  // namespace halotile::deblur
