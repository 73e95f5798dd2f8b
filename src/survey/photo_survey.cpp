#include "src/survey/photo_survey.h"

#include <cmath>

#include "core/grid.h"
#include "kernels/denoise/learned.h"
#include "kernels/noise/margin.h"

namespace halotile {
namespace {

constexpr size_t kFirstLookWindows = 24;
constexpr int64_t kWindowSide = 128;
constexpr int64_t kSquareSide = 16;

// The network leaves some noise behind, most of all in texture.
constexpr double kLevelOverRemoved = 1.3;
// A photo with less noise than this share of white is clean. Rounding to 8 bits adds more.
constexpr double kCleanLevel = 1e-3;
// A bold estimate that is this many times the network's level has measured texture.
constexpr double kTextureOverLevel = 2;

// Returns the samples without the smooth margin that may surround the picture.
std::vector<Planes<const float>> picture_in(Survey& survey) {
  const BandSamples samples = samples_of(survey, survey.shape().bands / 2);
  std::optional<Margin> margin;
  survey.with_scratch(kBlockAnalysisBytes, [&](std::byte* scratch) {
    margin = find_margin(samples, measure_blocks(samples, scratch));
  });
  if (!margin || !margin->is_frame) return survey.patches();
  std::vector<Planes<const float>> inside;
  for (const Planes<const float>& patch : survey.patches()) {
    const Rect part = patch.rect().clipped(margin->picture);
    if (!part.empty()) inside.push_back(patch.cropped(part));
  }
  return inside;
}

// Returns windows that are spread evenly over the patches.
std::vector<Planes<const float>> windows_in(const std::vector<Planes<const float>>& patches) {
  std::vector<Planes<const float>> all;
  for (const Planes<const float>& patch : patches) {
    const Rect& rect = patch.rect();
    const int64_t across = ceil_div(rect.width, kWindowSide);
    const int64_t down = ceil_div(rect.height, kWindowSide);
    for (int64_t i = 0; i < across * down; ++i) {
      all.push_back(patch.cropped({rect.x + i % across * rect.width / across,
                                   rect.y + i / across * rect.height / down, rect.width / across,
                                   rect.height / down}));
    }
  }
  const size_t count = std::min(all.size(), kFirstLookWindows);
  std::vector<Planes<const float>> chosen;
  chosen.reserve(count);
  for (size_t i = 0; i < count; ++i) chosen.push_back(all[(2 * i + 1) * all.size() / (2 * count)]);
  return chosen;
}

// Returns the mean square change in each square of a window that changed at all. The others are
// blown out, blank or invalid.
std::vector<double> changes_in(const Planes<const float>& before,
                               const Planes<const float>& after) {
  std::vector<double> changes;
  const Grid squares{before.rect(), {kSquareSide, kSquareSide}};
  for (int64_t index = 0; index < squares.count(); ++index) {
    const Rect square = squares.at(index);
    double sum = 0;
    double count = 0;
    for (int64_t row = 0; row < square.height * before.count; ++row) {
      const auto band = static_cast<int>(row / square.height);
      const float* old = before[band].at(square.x, square.y + row % square.height);
      const float* now = after[band].at(square.x, square.y + row % square.height);
      for (int64_t i = 0; i < square.width; ++i) {
        const double change = old[i] - now[i];
        if (!std::isfinite(change)) continue;
        sum += change * change;
        count += 1;
      }
    }
    if (sum > 0) changes.push_back(sum / count);
  }
  return changes;
}

}  // namespace

bool is_colour_photo(const ImageShape& shape) {
  return shape.rgb && shape.bands == 3 &&
         (shape.photo || (shape.type == PixelType::uint8 && !shape.placed));
}

double typical_photo_noise(Survey& survey, double white) {
  const int bands = survey.shape().bands;
  const std::vector<Planes<const float>> windows = windows_in(picture_in(survey));
  constexpr Size kLargest{kWindowSide, kWindowSide};
  const size_t result_bytes = Planes<float>::padded_elements(kLargest, bands) * sizeof(float);
  std::vector<std::vector<double>> changes(windows.size());
  survey.in_parallel(windows.size(), result_bytes + photo_scratch_bytes(kLargest, bands, false),
                     [&](size_t i, std::byte* scratch) {
                       const auto result = Planes<float>::padded(reinterpret_cast<float*>(scratch),
                                                                 windows[i].rect(), bands);
                       run_photo_denoise({.input = windows[i],
                                          .output = result,
                                          .white = static_cast<float>(white),
                                          .scratch = scratch + result_bytes},
                                         {});
                       changes[i] = changes_in(windows[i], result.view());
                     });
  std::vector<double> all;
  for (const std::vector<double>& own : changes) all.insert(all.end(), own.begin(), own.end());
  if (all.empty()) return 0;
  const auto median = all.begin() + std::ssize(all) / 2;
  std::ranges::nth_element(all, median);
  const double level = kLevelOverRemoved * std::sqrt(*median);
  return level > kCleanLevel * white ? level : 0;
}

NoiseEstimate estimate_photo_noise(Survey& survey, const NoiseQuestion& question) {
  const NoiseEstimate bold = estimate_noise_boldly(survey, question);
  const bool is_texture = bold.fits[1].noise.level >
                          kTextureOverLevel * typical_photo_noise(survey, survey.shape().largest);
  return is_texture ? estimate_noise(survey, question) : bold;
}

}  // namespace halotile
