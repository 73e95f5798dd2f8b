#include "src/survey/fill_signs.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

namespace halotile {
namespace {

// Fill lies in runs of this length or more, which tells it from dead pixels.
constexpr int64_t kSolidRun = 6;

// Returns the smallest step between neighbours, which for integers is the rounding.
double smallest_step(const PatchBand& band) {
  double least = INFINITY;
  for (size_t i = 1; i < band.values.size(); ++i) {
    const double step = std::abs(band.values[i] - band.values[i - 1]);
    if (step > 0 && step < least) least = step;
  }
  return least;
}

std::vector<bool> solid_pixels(const PatchBand& band, double fill) {
  std::vector<bool> solid(band.values.size());
  const auto [width, height] = band.size;
  const auto mark_runs = [&](int64_t first, int64_t count, int64_t step) {
    for (int64_t i = 0, run = 0; i < count; ++i) {
      run = band.values[first + i * step] == fill ? run + 1 : 0;
      for (int64_t back = run == kSolidRun ? run : (run > kSolidRun ? 1 : 0); back-- > 0;)
        solid[first + (i - back) * step] = true;
    }
  };
  for (int64_t y = 0; y < height; ++y) mark_runs(y * width, width, 1);
  for (int64_t x = 0; x < width; ++x) mark_runs(x, height, width);
  return solid;
}

enum class FillRim : std::uint8_t { unclear, cliff, slope };

// The distances from the fill value of four pixels in a row, going away from it.
using Heights = std::span<const double, 4>;

double roughness_of(Heights heights) {
  double roughness = 0;
  for (size_t i = 1; i < heights.size(); ++i)
    roughness += std::abs(heights[i] - heights[i - 1]) / 3;
  return roughness;
}

FillRim rim_of(Heights heights, double rounding) {
  const double roughness = roughness_of(heights);
  const auto [lowest, highest] = std::ranges::minmax(heights);
  if (std::isnan(roughness)) return FillRim::unclear;
  if (lowest > 0 && heights[0] > 2 * roughness + 3 * rounding && 2 * heights[0] >= highest)
    return FillRim::cliff;
  return heights[0] <= roughness + 3 * rounding || 4 * heights[0] < highest ? FillRim::slope
                                                                            : FillRim::unclear;
}

// A pixel of fill, and the step from it to the data.
struct RimPixel {
  int64_t x = 0;
  int64_t y = 0;
  int dx = 0;
  int dy = 0;
};

// Follows the rim to either side. Returns nothing if that leaves the patch.
std::optional<bool> is_straight(const PatchBand& band, double fill, const RimPixel& rim) {
  constexpr int kLength = 24;
  constexpr int kSteepest = 2;  // A steeper rim is judged along the other axis.
  std::array<int, 2> shifts{};
  for (int along = 1; along <= kLength; ++along) {
    for (const int side : {0, 1}) {
      int& shift = shifts.at(side);
      const auto at = [&](int across) {
        const int aside = side == 0 ? along : -along;
        return band.at(rim.x + across * rim.dx + aside * rim.dy,
                       rim.y + across * rim.dy + aside * rim.dx);
      };
      const int before = shift;
      while (at(shift + 1) == fill && shift <= before + kSteepest) ++shift;
      while (at(shift) != fill && !std::isnan(at(shift)) && shift >= before - kSteepest) --shift;
      if (std::isnan(at(shift)) || std::isnan(at(shift + 1))) return std::nullopt;
      if (std::abs(shift - before) > kSteepest)
        return along == 1 ? std::nullopt : std::optional(false);
    }
    if (std::abs(shifts[0] + shifts[1]) > 1) return false;
  }
  return true;
}

// Returns the distance from the fill value that a third of the data stay below.
double lowest_third(const PatchBand& band, double fill) {
  std::vector<double> heights;
  for (const double value : band.values) {
    if (std::abs(value - fill) > 0) heights.push_back(std::abs(value - fill));
  }
  if (heights.empty()) return 0;
  const auto third = heights.begin() + std::ssize(heights) / 3;
  std::ranges::nth_element(heights, third);
  return *third;
}

}  // namespace

void FillSigns::add(const PatchBand& band, double fill, bool may_be_warped) {
  if (std::ranges::find(band.values, fill) == band.values.end()) return;
  const std::vector<bool> is_solid = solid_pixels(band, fill);
  const double rounding = smallest_step(band);
  const double third = lowest_third(band, fill);
  const auto add_rim = [&](const RimPixel& rim, bool in_run) {
    std::array<double, 5> heights{};
    for (int k = 1; k <= 5; ++k)
      heights.at(k - 1) = std::abs(band.at(rim.x + k * rim.dx, rim.y + k * rim.dy) - fill);
    const Heights first = std::span(heights).first<4>();
    const Heights further = std::span(heights).last<4>();
    const FillRim kind = rim_of(first, rounding);
    if (!in_run) {
      loose += kind == FillRim::slope;
      noise += heights[0] <= roughness_of(first) / 2 + 2 * rounding;
    } else if (kind == FillRim::cliff ||
               (may_be_warped && rim_of(further, rounding) == FillRim::cliff)) {
      ++cliffs;
      rising += further.back() > further.front();
      falling += further.back() < further.front();
      low += heights[0] <= third;
      if (const std::optional<bool> found = is_straight(band, fill, rim))
        ++(*found ? straight : winding);
    } else {
      slopes += kind == FillRim::slope;
    }
  };
  for (int64_t i = 0; i < std::ssize(band.values); ++i) {
    if (band.values[i] != fill) continue;
    ++pixels;
    solid += is_solid[i] ? 1 : 0;
    const int64_t x = i % band.size.width;
    const int64_t y = i / band.size.width;
    for (const auto& [dx, dy] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
      if (band.at(x + dx, y + dy) != fill) add_rim({x, y, dx, dy}, is_solid[i]);
    }
  }
}

}  // namespace halotile
