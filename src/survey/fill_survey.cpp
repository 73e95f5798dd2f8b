#include "src/survey/fill_survey.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "src/survey/examine.h"
#include "src/survey/fill_signs.h"

namespace halotile {
namespace {

constexpr int64_t kLatticeSide = 5;
constexpr int64_t kFillValues = 6 << 20;  // The most to read, over all bands.
constexpr int64_t kLongRim = 64;

class FillSearch {
 public:
  FillSearch(const ImageShape& shape, PixelType type)
      : size_(shape.size), is_placed_(shape.placed) {
    // In a picture, the highest value is what bright things saturate to.
    if (is_placed_ && !is_float(type)) top_ = static_cast<double>(nearest_value(type, INFINITY));
  }

  void add(const StoredTile& tile) {
    const Encoding& encoding = *tile.encoding;
    PatchBand band{tile.rect.size(), std::vector<double>(tile.rect.area())};
    PatchBand brightest = band;
    PatchBand darkest{band.size, std::vector<double>(band.values.size(), INFINITY)};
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
        darkest.values[i] = std::min(value, darkest.values[i]);
      }
      add_texture(band, lowest);
      in_any_band_[0].add(band, 0, is_placed_);
      if (top_ && size_of(encoding.type) > 1) at_top_.add(band, *top_, true);
      if (lowest < 0) in_any_band_[lowest].add(band, lowest, is_placed_);
    }
    if (encoding.bands() > 1) in_all_bands_.add(brightest, 0, is_placed_);
    if (top_) add_white(darkest, tile.rect);
  }

  std::optional<Fill> result(const Encoding& encoding) const {
    // NaN is such a file's mark. A drawing or a class map has flat areas on both sides of a cliff.
    if (has_nan_ || pairs_ == 0 || 10 * differing_ < pairs_) return std::nullopt;
    const auto& [lowest, signs] = *in_any_band_.begin();
    if (lowest < 0 && signs.is_only_fill()) return Fill{lowest};
    if (top_ && at_top_.is_only_fill()) return Fill{nearest_value(encoding.type, *top_)};
    const FillSigns& zeros = in_any_band_.at(0);
    if (!zeros.is_foot_of_data()) {
      if (zeros.is_only_fill() || (is_placed_ && zeros.stands_apart())) return Fill{};
      if (forms_areas(encoding.bands() > 1 ? in_all_bands_ : zeros))
        return Fill{.only_solid = true};
    }
    // Clouds and roofs saturate too, so white needs more evidence.
    if (top_ && has_white_corner_ && (forms_areas(white_) || white_.stands_apart()))
      return Fill{nearest_value(encoding.type, *top_), true};
    return std::nullopt;
  }

 private:
  // Where an angle wraps round, a thin line of zeros has a cliff on one side.
  bool forms_areas(const FillSigns& signs) const {
    if (signs.solid < signs.cliffs + signs.slopes) return false;
    // No number of true zeros outweighs a long, straight cliff.
    if (is_placed_ && signs.straight >= kLongRim && signs.straight > signs.winding) return true;
    return signs.has_cliffs() && signs.cliffs >= (is_placed_ ? 1 : 4) * signs.slopes;
  }

  void add_white(const PatchBand& darkest, const Rect& rect) {
    white_.add(darkest, *top_, true);
    for (const int64_t y : {int64_t{0}, size_.height - 1}) {
      for (const int64_t x : {int64_t{0}, size_.width - 1})
        has_white_corner_ = has_white_corner_ || darkest.at(x - rect.x, y - rect.y) == top_;
    }
  }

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

  Size size_;
  bool is_placed_;
  std::optional<double> top_;
  FillSigns at_top_;
  FillSigns white_;  // At the top in all bands.
  bool has_white_corner_ = false;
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
  FillSearch search(shape, input.layers.encoding.type);
  visit_samples(input, Sampler(input.layers, {shape, {}}, fill_patches(shape)), means,
                [&](const StoredTile& tile) { search.add(tile); });
  return search.result(input.layers.encoding);
}

}  // namespace halotile
