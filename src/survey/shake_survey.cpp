#include "src/survey/shake_survey.h"

#include <algorithm>

#include "kernels/blind/shake_fit.h"

namespace halotile {
namespace {

// With more bands than this, wider windows would take too much memory.
constexpr int kMostBandsToWiden = 4;
// A window with less than this share of the best one's edges would add mostly noise.
constexpr double kWeakestEdges = 0.03;

struct Greying {
  const std::vector<int>& bands;
  const std::vector<Spread>& spreads;
  double saturation;
  const ImageShape& shape;

  // A clipped band is left in while another shows the scene, since a bright colour often clips one.
  GreyPicture operator()(const Planes<const float>& window) const {
    const Rect& rect = window.rect();
    GreyPicture picture{rect.size(), std::vector<float>(rect.area())};
    std::vector<bool> shows(rect.area());
    for (const int band : bands) {
      const Spread& spread = spreads[band];
      const double unit = static_cast<double>(bands.size()) * std::max(spread.range, 1e-30);
      const double clipped = saturation - shape.origin(band);
      for (int64_t i = 0; i < rect.area(); ++i) {
        const double value = *window[band].at(rect.x + i % rect.width, rect.y + i / rect.width);
        picture.values[i] += static_cast<float>(std::clamp((value - spread.least) / unit, -9., 9.));
        if (value < clipped) shows[i] = true;
      }
    }
    // Print and drawings are mostly white, which is not light that was clipped.
    if (4 * std::ranges::count(shows, false) > rect.area()) return picture;
    for (int64_t i = 0; i < rect.area(); ++i) {
      if (!shows[i]) picture.values[i] = kInvalid;
    }
    return picture;
  }
};

// Returns the places with the best edges, far enough apart to overlap little once they are widened.
std::vector<Survey::Place> best_places(Survey& survey, const Greying& grey) {
  const std::vector<Planes<const float>>& patches = survey.patches();
  std::vector<std::pair<double, Survey::Place>> ranked;
  for (size_t i = 0; i < patches.size(); ++i) {
    for (const Rect& rect : overlapping_windows(patches[i].rect()))
      ranked.push_back({0, {i, rect}});
  }
  survey.in_parallel(ranked.size(), 8 * kPatchSide * kPatchSide, [&](size_t i, std::byte*) {
    auto& [slope, place] = ranked[i];
    slope = grey(patches[place.patch].cropped(place.rect)).weakest_slope();
  });
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  std::vector<Survey::Place> places;
  for (const auto& [slope, place] : ranked) {
    if (places.size() == kShakePictures || slope <= kWeakestEdges * ranked.front().first) break;
    const Rect wide = survey.widened(place, kShakePictureSide);
    if (std::ranges::none_of(places, [&](const Survey::Place& other) {
          return 3 * wide.clipped(other.rect).area() > wide.area();
        })) {
      places.push_back({place.patch, survey.shape().bands > kMostBandsToWiden ? place.rect : wide});
    }
  }
  return places;
}

}  // namespace

size_t shake_survey_bytes(Size image) {
  const Size window = image.clipped({kShakePictureSide, kShakePictureSide});
  const size_t count = window == image ? 1 : kShakePictures;
  const ShakeBytes bytes = shake_fit_bytes(std::vector(count, window), Attempts::in_turn);
  return bytes.shared + bytes.scratch;
}

std::vector<Psf> estimate_shakes(Survey& survey, const std::vector<int>& bands, double saturation) {
  const Greying grey{bands, survey.spreads(), saturation, survey.shape()};
  const std::vector<Survey::Place> places = best_places(survey, grey);
  std::vector<GreyPicture> pictures(places.size());
  survey.visit_places(
      places, places.size() * kShakePictureSide * kShakePictureSide * sizeof(float),
      [&](size_t i, const Planes<const float>& window) { pictures[i] = grey(window); });
  std::erase_if(pictures, [](const GreyPicture& picture) { return picture.values.empty(); });
  std::vector<Size> sizes(pictures.size());
  std::ranges::transform(pictures, sizes.begin(), &GreyPicture::size);
  const ShakeBytes most = shake_fit_bytes(sizes, Attempts::together);
  const Attempts order =
      survey.has_room_for(most.shared + most.scratch) ? Attempts::together : Attempts::in_turn;
  const ShakeBytes bytes = shake_fit_bytes(sizes, order);
  std::vector<Psf> found;
  survey.with_loops(
      bytes.parts, bytes.scratch,
      [&](const Survey::Loop& loop) { found = fit_shakes(pictures, order, loop); }, bytes.shared);
  return found;
}

}  // namespace halotile
