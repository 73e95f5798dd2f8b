#include "src/survey/hot_pixels.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <span>
#include <tuple>

namespace halotile {
namespace {

// The percentiles are computed from at most this many values.
constexpr int64_t kRanked = 1 << 18;

// The test for a lone pixel matches that of deblur's solver. The pixel must differ from all its
// neighbours by kLeastSpike times the range, and by three times the neighbours' own spread. If more
// than one pixel in kRareLone passes the test, such pixels are treated as the image's noise.
constexpr double kLeastSpike = 0.15;
constexpr int64_t kRareLone = 2000;

// A value is an outlier if it lies this many ranges beyond the percentiles. In a band that is a
// picture (see Ranks), kFewFence applies if at most kHandful values are that far out, and
// kPictureFence otherwise. kAnyFence applies to any other band.
constexpr double kFewFence = 4;
constexpr double kPictureFence = 100;
constexpr double kAnyFence = 1e4;
constexpr int64_t kHandful = 32;

// Earlier steps may have smeared an outlier, so the pixels within this distance of it are dropped
// too.
constexpr int64_t kSmear = 3;

struct Ranks {
  Spread spread{FLT_MAX, -FLT_MAX};
  int64_t valid = 0;
  double low = 0;  // `low` and `high` are the percentiles that bound the bulk of the values.
  double high = 0;
  bool is_picture = false;  // Whether the bulk is neither a blank background nor pure noise.

  double span() const { return high - low; }
  bool is_beyond(float value, double ranges) const {
    return value < low - ranges * span() || value > high + ranges * span();
  }
};

template <typename Visit>
void for_each_row(const std::vector<Planes<float>>& patches, int band, const Visit& visit) {
  for (const Planes<float>& patch : patches) {
    const Plane<float> plane = patch[band];
    for (int64_t y = plane.rect.y; y < plane.rect.bottom(); ++y) {
      visit(plane, y, std::span(plane.at(plane.rect.x, y), plane.rect.width));
    }
  }
}

Ranks ranks_of(const std::vector<Planes<float>>& patches, int band, float* ranked) {
  int64_t area = 0;
  for (const auto& patch : patches) area += patch.rect().area();
  // The step is odd, so that the subsample is not confined to a few columns.
  const int64_t step = ceil_div(area, kRanked) | 1;

  Ranks ranks;
  Spread& spread = ranks.spread;
  int64_t count = 0;
  int64_t wait = 0;
  for_each_row(patches, band, [&](const Plane<float>& /*plane*/, int64_t /*y*/, auto row) {
    for (const float value : row) {
      if (!is_valid(value)) continue;
      spread = {std::min(spread.least, value), std::max(spread.most, value)};
      ++ranks.valid;
      if (wait-- > 0) continue;
      ranked[count++] = value;
      wait = step - 1;
    }
  });
  if (count == 0) return {.spread = {}};

  // Returns the values at `rank` from each end. So near the ends, a heap beats partitioning.
  const auto ends_at = [&](int64_t rank) {
    std::partial_sort(ranked, ranked + rank + 1, ranked + count);
    const double low = ranked[rank];
    std::partial_sort(ranked + rank, ranked + 2 * rank + 1, ranked + count, std::greater());
    return std::pair<double, double>(low, ranked[2 * rank]);
  };
  std::tie(ranks.low, ranks.high) = ends_at(count / 200);
  spread.range = ranks.span();
  if (spread.range == 0)
    std::tie(ranks.low, ranks.high) = ends_at(std::min<int64_t>(4, count / 200));
  if (spread.range == 0) spread.range = static_cast<double>(spread.most) - spread.least;
  if (spread.range == 0) spread.range = 1;
  if (!ranks.is_beyond(spread.least, kFewFence) && !ranks.is_beyond(spread.most, kFewFence)) {
    return ranks;
  }

  // The mean difference between neighbours tells a picture from noise. It is 0.22 of the range for
  // white noise, and 0.03 for camera.png.
  double steps = 0;
  for_each_row(patches, band, [&](const Plane<float>& /*plane*/, int64_t /*y*/, auto row) {
    for (size_t x = 1; x < row.size(); ++x) {
      const double rise = std::abs(static_cast<double>(row[x]) - row[x - 1]);
      if (rise <= ranks.span()) steps += rise;
    }
  });
  const auto [low, high] = ends_at(count / 10);
  ranks.is_picture = 10 * (high - low) > ranks.span() &&
                     8 * steps < ranks.span() * static_cast<double>(ranks.valid);
  return ranks;
}

// If the pixel at (x, y) lies far outside its neighbours' values, returns the midpoint of those
// values. Otherwise returns NaN.
float stand_in_for(const Plane<float>& plane, int64_t x, int64_t y, double least_gap) {
  const Rect around = Rect{x, y, 1, 1}.grown(1).clipped(plane.rect);
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  int count = 0;
  for (int64_t row = around.y; row < around.bottom(); ++row) {
    for (int64_t column = around.x; column < around.right(); ++column) {
      const double other = *plane.at(column, row);
      if ((column == x && row == y) || std::isnan(other)) continue;
      least = std::min(least, other);
      most = std::max(most, other);
      ++count;
    }
  }
  const double gap = std::max(*plane.at(x, y) - most, least - *plane.at(x, y));
  return count >= 3 && gap > std::max(least_gap, 3 * (most - least))
             ? static_cast<float>((least + most) / 2)
             : kInvalid;
}

// This function and drop_far_values() return whether they changed any pixel.
bool mend_lone_pixels(const std::vector<Planes<float>>& patches, int band, const Ranks& ranks) {
  const auto least_gap = static_cast<float>(std::min<double>(kLeastSpike * ranks.span(), FLT_MAX));
  const auto most = static_cast<size_t>(std::max<int64_t>(ranks.valid / kRareLone, 4));
  std::vector<std::pair<float*, float>> lone;
  bool changed = false;
  for_each_row(patches, band, [&](const Plane<float>& plane, int64_t y, auto row) {
    for (size_t x = 0; x < row.size(); ++x) {
      // A NaN neighbour makes its comparison false, so it does not rule the pixel out.
      if ((x > 0 && std::abs(row[x] - row[x - 1]) <= least_gap) ||
          (x + 1 < row.size() && std::abs(row[x] - row[x + 1]) <= least_gap) || !is_valid(row[x])) {
        continue;
      }
      const float middle =
          stand_in_for(plane, plane.rect.x + static_cast<int64_t>(x), y, least_gap);
      if (is_valid(middle) && ranks.is_beyond(row[x], kFewFence)) {
        row[x] = middle;
        changed = true;
      } else if (is_valid(middle) && lone.size() <= most) {
        lone.emplace_back(&row[x], middle);
      }
    }
  });
  if (lone.size() > most) return changed;
  for (const auto& [pixel, middle] : lone) *pixel = middle;
  return changed || !lone.empty();
}

bool drop_far_values(const std::vector<Planes<float>>& patches, int band, const Ranks& ranks) {
  const Spread& spread = ranks.spread;
  if (!ranks.is_beyond(spread.least, kFewFence) && !ranks.is_beyond(spread.most, kFewFence)) {
    return false;
  }
  int64_t far = 0;
  for_each_row(patches, band, [&](const Plane<float>& /*plane*/, int64_t /*y*/, auto row) {
    far +=
        std::ranges::count_if(row, [&](float value) { return ranks.is_beyond(value, kFewFence); });
  });
  const double fence =
      !ranks.is_picture ? kAnyFence : (far <= kHandful ? kFewFence : kPictureFence);
  bool changed = false;
  for_each_row(patches, band, [&](const Plane<float>& plane, int64_t y, auto row) {
    for (int64_t x = plane.rect.x; x < plane.rect.right(); ++x) {
      if (!ranks.is_beyond(*plane.at(x, y), fence)) continue;
      const Rect around = Rect{x, y, 1, 1}.grown(kSmear).clipped(plane.rect);
      for (int64_t other = around.y; other < around.bottom(); ++other) {
        for (float& value : std::span(plane.at(around.x, other), around.width)) {
          // Other outliers are kept until the loop reaches them, so that their surroundings go too.
          if (!ranks.is_beyond(value, fence)) value = kInvalid;
        }
      }
      row[x - plane.rect.x] = kInvalid;
      changed = true;
    }
  });
  return changed;
}

}  // namespace

std::size_t outlier_scratch_bytes() { return kRanked * sizeof(float); }

Spread remove_outliers(const std::vector<Planes<float>>& patches, int band, std::byte* scratch) {
  auto* ranked = reinterpret_cast<float*>(scratch);
  const Ranks ranks = ranks_of(patches, band, ranked);
  if (ranks.span() == 0) return ranks.spread;
  const bool mended = mend_lone_pixels(patches, band, ranks);
  const bool dropped = drop_far_values(patches, band, ranks);
  return mended || dropped ? ranks_of(patches, band, ranked).spread : ranks.spread;
}

}  // namespace halotile
