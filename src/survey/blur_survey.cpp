#include "src/survey/blur_survey.h"

#include <fmt/core.h>

#include "kernels/blind/gaussian_fit.h"
#include "kernels/blind/motion_fit.h"
#include "kernels/blind/unexplained.h"

namespace halotile {
namespace {

constexpr int kMostBands = 3;
constexpr size_t kMostWindows = 96;
constexpr size_t kSums = 8;  // Made side by side, and added in order.

// With fewer pixels than this, by their weights, a spectrum is mostly chance.
constexpr double kFewestPixels = 500;

// A correct PSF leaves less than this factor unexplained.
constexpr double kTolerated = 1.25;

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
                     std::lround(fit.degrees));
}

std::string spell(const MotionFit& fit) {
  return fmt::format("motion:{},{}", std::round(10 * fit.length) / 10,
                     std::round(10 * fit.degrees) / 10);
}

}  // namespace

BlurSurvey::BlurSurvey(Survey& survey, const std::vector<Noise>& noise, LightCurve light)
    : survey_(survey) {
  const int bands = survey.shape().bands;
  const int taken = std::min(bands, kMostBands);
  std::vector<SpectrumWindow> windows;
  for (int i = 0; i < taken; ++i) {
    const int band = (2 * i + 1) * bands / (2 * taken);
    const Spread& spread = survey.spreads()[band];
    for (const Planes<const float>& patch : survey.patches()) {
      const Rect& rect = patch.rect();
      for (const int64_t y : window_starts(rect.y, rect.height)) {
        for (const int64_t x : window_starts(rect.x, rect.width)) {
          windows.push_back(
              {patch[band].cropped(Rect{x, y, kSpectrumSide, kSpectrumSide}.clipped(rect)),
               spread.least, spread.most, static_cast<float>(std::clamp(spread.range, 1e-30, 1e30)),
               light, noise[band]});
        }
      }
    }
  }
  const size_t count = std::min(windows.size(), kMostWindows);
  std::vector<Spectrum> sums(std::min(kSums, count));
  survey.in_parallel(sums.size(), Spectrum::scratch_bytes(), [&](size_t sum, std::byte* scratch) {
    for (size_t i = sum; i < count; i += kSums)
      sums[sum].add(windows[i * windows.size() / count], scratch);
  });
  for (const Spectrum& sum : sums) spectrum_.add(sum);
}

std::string BlurSurvey::estimate_gaussian() const {
  const bool enough = spectrum_.pixels >= kFewestPixels;
  const GaussianFit fit = enough ? fit_gaussian(spectrum_) : GaussianFit{};
  const std::optional<MotionFit> motion = enough ? fit_motion(spectrum_) : std::nullopt;
  if (motion && motion->sure) {
    survey_.warn(fmt::format(
        "deblur: the blur looks like motion, which a Gaussian cannot undo; give --psf {}",
        spell(*motion)));
    return kNoBlur;
  }
  if (fit.along == 0) {
    survey_.warn(fmt::format(
        "deblur: {}, and is left as it is; to sharpen it all the same, try --psf gaussian:0.6",
        fit.sure ? "the image is already sharp" : "the image shows no blur that can be measured"));
  } else if (!fit.sure) {
    survey_.warn(fmt::format(
        "deblur: the estimate {} is unsure, and may be too small; look at the result", spell(fit)));
  }
  return spell(fit);
}

std::string BlurSurvey::estimate_motion() const {
  const std::optional<MotionFit> motion =
      spectrum_.pixels >= kFewestPixels ? fit_motion(spectrum_) : std::nullopt;
  if (!motion) {
    survey_.warn(
        fmt::format("deblur: the image shows no motion of {} to {} pixels, and is left as it is",
                    kShortestMotion, kLongestMotion));
    return kNoBlur;
  }
  if (!motion->sure)
    survey_.warn(
        fmt::format("deblur: the estimate {} is unsure; look at the result", spell(*motion)));
  return spell(*motion);
}

double BlurSurvey::guard(const Psf& psf, bool can_raise_weight) const {
  if (spectrum_.pixels < kFewestPixels) return 1;
  const double factor = unexplained_noise(spectrum_, psf);
  if (factor < kTolerated) return 1;
  const GaussianFit fit = fit_gaussian(spectrum_);
  if (std::hypot(fit.along, fit.across) < 0.7 * psf.width()) {
    survey_.warn(fmt::format(
        "deblur: the PSF is wider than the image's blur, which seems to be {}; {}",
        fit.along > 0 ? spell(fit) : "under gaussian:0.6",
        can_raise_weight ? "the weight was raised to hold the damage down" : "expect ringing"));
  }
  return factor;
}

}  // namespace halotile
