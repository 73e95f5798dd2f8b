#include "src/survey/fill_survey.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "src/survey/examine.h"

namespace halotile {
namespace {

constexpr int64_t kLatticeSide = 5;
constexpr int64_t kFillValues = 6 << 20;  // The most to read, over all bands.
// Fill lies in runs of this length or more, which tells it from dead pixels.
constexpr int64_t kSolidRun = 6;
constexpr int64_t kFewestCliffs = 32;
constexpr int64_t kLargeArea = 1024;

// What the samples show of one candidate value.
struct FillSigns {
  int64_t pixels = 0;
  int64_t solid = 0;   // Those that are in long runs.
  int64_t cliffs = 0;  // Where those meet the data abruptly,
  int64_t slopes = 0;  // and where gently.
  int64_t loose = 0;   // Where its other pixels meet the data gently.

  // Dense dead pixels also form some runs.
  bool has_cliffs() const { return cliffs >= kFewestCliffs && 3 * solid >= pixels; }
  bool is_only_fill() const { return has_cliffs() && 4 * (slopes + loose) <= cliffs; }
};

// A band of one patch. A pixel that a mask hides is NaN.
struct PatchBand {
  Size size;
  std::vector<double> values;

  double at(int64_t x, int64_t y) const {
    return x >= 0 && y >= 0 && x < size.width && y < size.height ? values[y * size.width + x] : NAN;
  }
};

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

enum class Rim : std::uint8_t { unclear, cliff, slope };

// `heights` are the distances from the fill value of four pixels in a row, going away from it.
Rim rim_of(std::span<const double, 4> heights, double rounding) {
  double roughness = 0;
  for (size_t i = 1; i < heights.size(); ++i)
    roughness += std::abs(heights[i] - heights[i - 1]) / 3;
  const auto [lowest, highest] = std::ranges::minmax(heights);
  if (std::isnan(roughness)) return Rim::unclear;
  if (lowest > 0 && heights[0] > 2 * roughness + 3 * rounding && 2 * heights[0] >= highest)
    return Rim::cliff;
  return heights[0] <= roughness + 3 * rounding || 4 * heights[0] < highest ? Rim::slope
                                                                            : Rim::unclear;
}

// With `may_be_warped`, one pixel between the fill and the data may be a blend of both.
void add_signs(const PatchBand& band, double fill, bool may_be_warped, FillSigns& signs) {
  if (std::ranges::find(band.values, fill) == band.values.end()) return;
  const std::vector<bool> solid = solid_pixels(band, fill);
  const double rounding = smallest_step(band);
  for (int64_t i = 0; i < std::ssize(band.values); ++i) {
    if (band.values[i] != fill) continue;
    ++signs.pixels;
    signs.solid += solid[i] ? 1 : 0;
    const int64_t x = i % band.size.width;
    const int64_t y = i / band.size.width;
    for (const auto& [dx, dy] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
      if (band.at(x + dx, y + dy) == fill) continue;
      std::array<double, 5> heights{};
      for (int k = 1; k <= 5; ++k)
        heights.at(k - 1) = std::abs(band.at(x + k * dx, y + k * dy) - fill);
      Rim rim = rim_of(std::span(heights).first<4>(), rounding);
      if (may_be_warped && solid[i] && rim_of(std::span(heights).last<4>(), rounding) == Rim::cliff)
        rim = Rim::cliff;
      if (rim == Rim::cliff && solid[i]) ++signs.cliffs;
      if (rim == Rim::slope) ++(solid[i] ? signs.slopes : signs.loose);
    }
  }
}

class FillSearch {
 public:
  FillSearch(bool is_placed, PixelType type) : is_placed_(is_placed) {
    // In 8 bits, or in a picture, the highest value is what bright things saturate to.
    if (is_placed && !is_float(type) && size_of(type) > 1)
      top_ = static_cast<double>(nearest_value(type, INFINITY));
  }

  void add(const StoredTile& tile) {
    const Encoding& encoding = *tile.encoding;
    PatchBand band{tile.rect.size(), std::vector<double>(tile.rect.area())};
    PatchBand brightest = band;
    const std::uint8_t* mask = tile.masks().plane<std::uint8_t>(0).data;
    for (int plane = 0; plane < encoding.bands(); ++plane) {
      visit_type(encoding.type, [&]<typename T>(T) {
        std::copy_n(tile.values().plane<T>(plane).data, band.values.size(), band.values.begin());
      });
      double lowest = 0;
      for (size_t i = 0; i < band.values.size(); ++i) {
        double& value = band.values[i];
        has_nan_ = has_nan_ || std::isnan(value);
        if (encoding.masks > 0 && mask[i] == 0) value = NAN;
        lowest = std::min(lowest, value);
        brightest.values[i] = std::max(std::abs(value), brightest.values[i]);
      }
      add_texture(band, lowest);
      add_signs(band, 0, is_placed_, in_any_band_[0]);
      if (top_) add_signs(band, *top_, true, at_top_);
      if (lowest < 0) add_signs(band, lowest, is_placed_, in_any_band_[lowest]);
    }
    if (encoding.bands() > 1) add_signs(brightest, 0, is_placed_, in_all_bands_);
  }

  std::optional<Fill> result(const Encoding& encoding) const {
    // NaN is such a file's mark. A drawing or a class map has flat areas on both sides of a cliff.
    if (has_nan_ || pairs_ == 0 || 10 * differing_ < pairs_) return std::nullopt;
    const auto& [lowest, signs] = *in_any_band_.begin();
    if (signs.is_only_fill()) return Fill{lowest};
    if (top_ && at_top_.is_only_fill()) return Fill{nearest_value(encoding.type, *top_)};
    const FillSigns& zeros = in_any_band_.at(0);
    // In a large scene, the patches may all miss the rim of a collar.
    const bool stands_apart = is_placed_ && zeros.solid >= kLargeArea &&
                              3 * zeros.solid >= zeros.pixels && zeros.slopes + zeros.loose == 0;
    if (zeros.is_only_fill() || stands_apart) return Fill{};
    const FillSigns& empty = encoding.bands() > 1 ? in_all_bands_ : zeros;
    // Where an angle wraps round, a thin line of zeros has a cliff on one side.
    const bool is_area = empty.solid >= empty.cliffs + empty.slopes;
    if (!empty.has_cliffs() || !is_area || empty.cliffs < (is_placed_ ? 1 : 4) * empty.slopes)
      return std::nullopt;
    return Fill{.in_all_bands = !is_float(encoding.type)};
  }

 private:
  void add_texture(const PatchBand& band, double lowest) {
    const auto is_data = [&](double value) {
      return value != 0 && value > lowest && value != top_;
    };
    for (size_t i = 1; i < band.values.size(); i += 3) {
      if (!is_data(band.values[i]) || !is_data(band.values[i - 1])) continue;
      ++pairs_;
      differing_ += band.values[i] != band.values[i - 1] ? 1 : 0;
    }
  }

  bool is_placed_;
  std::optional<double> top_;
  FillSigns at_top_;
  bool has_nan_ = false;
  int64_t pairs_ = 0;  // Of neighbours that are both data.
  int64_t differing_ = 0;
  std::map<double, FillSigns> in_any_band_;  // By the candidate value.
  FillSigns in_all_bands_;
};

std::vector<Rect> fill_patches(const ImageShape& shape) {
  int64_t side = kPatchSide;
  while (side > 32 && kLatticeSide * kLatticeSide * side * side * shape.bands > kFillValues)
    side /= 2;
  const Size size = Size{side, side}.clipped(shape.size);
  const auto starts = [&](int64_t whole, int64_t part) {
    const int64_t count = std::min(kLatticeSide, ceil_div(whole, part));
    std::vector<int64_t> places(count);
    for (int64_t i = 1; i < count; ++i) places[i] = (whole - part) * i / (count - 1);
    return places;
  };
  std::vector<Rect> patches;
  for (const int64_t y : starts(shape.size.height, size.height)) {
    for (const int64_t x : starts(shape.size.width, size.width))
      patches.push_back({x, y, size.width, size.height});
  }
  return patches;
}

}  // namespace

std::optional<Fill> find_fill(const Input& input, const ImageShape& shape,
                              const Survey::Means& means) {
  const bool is_picture =
      !shape.placed && (shape.photo || shape.rgb || input.description.space != ColourSpace::plain);
  if (!input.may_have_fill() || is_picture || !shape.items.empty()) return std::nullopt;
  FillSearch search(shape.placed, input.layers.encoding.type);
  visit_samples(input, Sampler(input.layers, {shape, {}}, fill_patches(shape)), means,
                [&](const StoredTile& tile) { search.add(tile); });
  return search.result(input.layers.encoding);
}

}  // namespace halotile
