#include "src/survey/blur_survey.h"

#include <fmt/format.h>

#include "kernels/blind/edge_fit.h"
#include "kernels/blind/motion_fit.h"
#include "kernels/blind/unexplained.h"

namespace halotile {
namespace {

constexpr int kMostBands = 3;
constexpr size_t kMostWindows = 96;
constexpr size_t kSums = 8;  // Made side by side, and added in order.

// With fewer pixels than this, by their weights, a spectrum is mostly chance.
constexpr double kFewestPixels = 500;

// A whole window weighs 0.14 of its area.
constexpr double kLeastUnclipped = 0.02;

// A correct PSF leaves less than this factor unexplained.
constexpr double kTolerated = 1.25;

// Estimates lean low by up to a fifth. A sharp image bears a Gaussian of about kSharp.
constexpr double kTooWide = 1.25;
constexpr double kSharp = 0.6;

// This share of the range, times the square of the excess, keeps a scene recognisable.
constexpr double kWeightPerExcess = 0.02;
constexpr double kHeaviestWeight = 0.06;

// As many as cover a side when each overlaps the next by half or more.
std::vector<int64_t> window_starts(int64_t first, int64_t length) {
  const int64_t spare = std::max<int64_t>(length - kSpectrumSide, 0);
  const int64_t steps = ceil_div(2 * spare, kSpectrumSide);
  std::vector<int64_t> starts = {first};
  for (int64_t step = 1; step <= steps; ++step) starts.push_back(first + spare * step / steps);
  return starts;
}

std::string spell(const GaussianFit& fit) {
  const auto short_of = [](double value) { return std::round(100 * std::min(value, 63.0)) / 100; };
  if (fit.along == fit.across) return fmt::format("gaussian:{}", short_of(fit.along));
  return fmt::format("gaussian:{},{},{}", short_of(fit.along), short_of(fit.across),
                     std::lround(fit.degrees) % 180);
}

std::string spell(const MotionFit& fit) {
  return fmt::format("motion:{},{}", std::round(10 * fit.length) / 10,
                     std::round(10 * fit.degrees) / 10);
}

std::string unsure(const std::string& psf) {
  return fmt::format("the estimate {} is unsure; look at the result", psf);
}

}  // namespace

template <typename Sum>
Sum BlurSurvey::over_windows(Sum sum) const {
  const size_t count = std::min(windows_.size(), kMostWindows);
  std::vector<Sum> parts(std::min(kSums, count), sum);
  survey_.in_parallel(parts.size(), sum.scratch_bytes(), [&](size_t part, std::byte* scratch) {
    for (size_t i = part; i < count; i += kSums)
      parts[part].add(windows_[i * windows_.size() / count], scratch);
  });
  for (const Sum& part : parts) sum.add(part);
  return sum;
}

BlurSurvey::BlurSurvey(Survey& survey, const std::vector<Noise>& noise, LightCurve light)
    : survey_(survey) {
  const int bands = survey.shape().bands;
  const int taken = std::min(bands, kMostBands);
  for (int i = 0; i < taken; ++i) {
    const int band = (2 * i + 1) * bands / (2 * taken);
    const auto [least, most, range] = survey.spreads()[band];
    const auto unit = static_cast<float>(std::clamp(range, 1e-30, 1e30));
    for (const Planes<const float>& patch : survey.patches()) {
      const Rect& rect = patch.rect();
      for (const int64_t y : window_starts(rect.y, rect.height)) {
        for (const int64_t x : window_starts(rect.x, rect.width)) {
          const Rect window = Rect{x, y, kSpectrumSide, kSpectrumSide}.clipped(rect);
          windows_.push_back({patch[band].cropped(window), least, most, unit, light, noise[band]});
        }
      }
    }
  }
  spectrum_ = over_windows(Spectrum());

  // In print or a drawing, the extremes are the picture itself, and no clipping.
  double area = 0;
  for (const SpectrumWindow& window : windows_)
    area += static_cast<double>(window.pixels.rect.area());
  area *= static_cast<double>(kMostWindows) /
          static_cast<double>(std::max(windows_.size(), kMostWindows));
  if (spectrum_.pixels >= kLeastUnclipped * area) return;
  for (SpectrumWindow& window : windows_)
    std::tie(window.least, window.most) = std::pair(-INFINITY, INFINITY);
  spectrum_ = over_windows(Spectrum());
}

bool BlurSurvey::has_enough() const { return spectrum_.pixels >= kFewestPixels; }

GaussianFit BlurSurvey::fit() const {
  GaussianFit found = has_enough() ? fit_gaussian(spectrum_) : GaussianFit{};
  if (found.across == 0) return found;
  const double share = over_windows(EdgeFit(found.across)).widest_blur() / found.across;
  if (share >= 1) return found;
  return {share * found.along, share * found.across, found.degrees, found.sure && share > 0.75};
}

BlurSurvey::Estimate BlurSurvey::gaussian() const {
  const std::optional<MotionFit> motion = has_enough() ? fit_motion(spectrum_) : std::nullopt;
  if (motion && motion->sure) {
    return {kNoBlur, "the blur looks like motion, which a Gaussian cannot undo; give --psf " +
                         spell(*motion)};
  }
  const GaussianFit found = fit();
  if (found.along == 0) {
    return {kNoBlur,
            fmt::format("the image {}, and is left as it is; to sharpen it all the same, try --psf "
                        "gaussian:0.6",
                        found.sure ? "is already sharp" : "shows no blur that can be measured")};
  }
  return {spell(found), found.sure ? "" : unsure(spell(found))};
}

BlurSurvey::Estimate BlurSurvey::motion() const {
  const std::optional<MotionFit> found = has_enough() ? fit_motion(spectrum_) : std::nullopt;
  if (found) return {spell(*found), found->sure ? "" : unsure(spell(*found))};
  return {kNoBlur, fmt::format("the image shows no motion of {} to {} pixels, and is left as it is",
                               kShortestMotion, kLongestMotion)};
}

BlurSurvey::Guard BlurSurvey::guard(const Psf& psf, bool chosen_gaussian) const {
  if (!has_enough()) return {};
  const GaussianFit found = fit_gaussian(spectrum_);
  const double excess = psf.width() / (std::numbers::sqrt2 * std::max(found.along, kSharp));
  const double unexplained = unexplained_noise(spectrum_, psf);
  const double factor = unexplained < kTolerated ? 1 : unexplained;
  if (!found.sure || excess < kTooWide || (factor == 1 && !chosen_gaussian)) return {factor};
  // The width of any other PSF says too little about it to size a weight by.
  return {
      factor,
      chosen_gaussian ? std::min(kWeightPerExcess * std::pow(excess - 1, 2), kHeaviestWeight) : 0,
      "the PSF is wider than the image's blur, which seems to be " +
          (found.along > 0 ? spell(found) : "under gaussian:0.6")};
}

}  // namespace halotile
