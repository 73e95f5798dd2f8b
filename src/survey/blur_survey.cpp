#include "src/survey/blur_survey.h"

#include <fmt/format.h>

#include "kernels/blind/edge_fit.h"
#include "kernels/blind/overshoot.h"
#include "kernels/blind/sharp_parts.h"
#include "kernels/blind/unexplained.h"
#include "src/survey/shake_survey.h"

namespace halotile {
namespace {

static_assert(kSpectrumSide == kPatchSide);

constexpr int kMostBands = 3;
constexpr size_t kMostTriedWindows = 24;
// The number of partial sums. They are computed in parallel, and added in a fixed order.
constexpr size_t kSums = 8;

// A spectrum is mostly random if the pixels' window weights sum to less than this.
constexpr double kFewestPixels = 500;

// If the unclipped pixels weigh less than this fraction of the windows' area, no pixel is treated
// as clipped. For comparison, a window without clipping weighs 0.14 of its area.
constexpr double kLeastUnclipped = 0.02;

// With a correct PSF, unexplained_noise() stays below this factor.
constexpr double kTolerated = 1.25;

// A PSF is too wide if it exceeds the estimated blur by the factor kTooWide, since estimates can be
// up to a fifth too low. Even a sharp image tolerates deblurring by a Gaussian with a sigma of
// about kSharp pixels.
constexpr double kTooWide = 1.25;
constexpr double kSharp = 0.6;

// For a PSF that is too wide, the minimum weight is this fraction of the range times the square of
// the relative excess width. That weight keeps the scene recognisable.
constexpr double kWeightPerExcess = 0.02;
constexpr double kHeaviestWeight = 0.06;

}  // namespace

std::string spell_gaussian(const GaussianFit& fit) {
  const auto short_of = [](double value) { return std::round(100 * std::min(value, 63.0)) / 100; };
  if (fit.along == fit.across) return fmt::format("gaussian:{}", short_of(fit.along));
  return fmt::format("gaussian:{},{},{}", short_of(fit.along), short_of(fit.across),
                     std::lround(fit.degrees) % 180);
}

template <typename Sum>
Sum BlurSurvey::over_windows(Sum sum, size_t most) const {
  const size_t count = std::min(windows_.size(), most);
  std::vector<Sum> parts(std::min(kSums, count), sum);
  survey_.in_parallel(parts.size(), sum.scratch_bytes(), [&](size_t part, std::byte* scratch) {
    for (size_t i = part; i < count; i += kSums)
      parts[part].add(windows_[i * windows_.size() / count], scratch);
  });
  for (const Sum& part : parts) sum.add(part);
  return sum;
}

BlurSurvey::BlurSurvey(Survey& survey, const std::vector<Noise>& noise, LightCurve light,
                       double saturation)
    : survey_(survey), saturation_(saturation) {
  const int bands = survey.shape().bands;
  const int taken = std::min(bands, kMostBands);
  for (int i = 0; i < taken; ++i) {
    const int band = bands_.emplace_back((2 * i + 1) * bands / (2 * taken));
    const auto [least, most, range] = survey.spreads()[band];
    const auto unit = static_cast<float>(std::clamp(range, 1e-30, 1e30));
    for (const Planes<const float>& patch : survey.patches()) {
      for (const Rect& window : overlapping_windows(patch.rect())) {
        windows_.push_back({patch[band].cropped(window), least, most, unit, light, noise[band]});
      }
    }
  }
  spectrum_ = over_windows(Spectrum());

  // In print or a drawing, most pixels have an extreme value without being clipped. If leaving them
  // out left too few pixels, compute the spectrum again with all of them.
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

double BlurSurvey::sampled_pixels() const {
  double pixels = 0;
  for (const Planes<const float>& patch : survey_.patches())
    pixels += static_cast<double>(patch.rect().area());
  return pixels;
}

double BlurSurvey::periodic_share() const {
  if (!periodic_share_) periodic_share_ = spectrum_.periodic_share();
  return *periodic_share_;
}

GaussianFit BlurSurvey::gaussian() const {
  GaussianFit found = has_enough() ? fit_gaussian(spectrum_) : GaussianFit{};
  if (found.across == 0) return found;
  const double share = over_windows(EdgeFit(found.across)).widest_blur() / found.across;
  if (share >= 1) return found;
  return {share * found.along, share * found.across, found.degrees, found.sure && share > 0.75};
}

double BlurSurvey::disk_radius() const {
  double radius = 0;
  survey_.with_loops(
      kSums, 0, [&](const Survey::Loop& loop) { radius = fit_disk(spectrum_, loop); }, 0);
  return radius;
}

std::vector<Psf> BlurSurvey::shakes() const {
  return estimate_shakes(survey_, bands_, saturation_);
}

std::vector<Misfit> BlurSurvey::misfits(const std::vector<Psf>& psfs) const {
  std::vector<Misfit> found(psfs.size());
  survey_.in_parallel(psfs.size(), kMisfitBytes, [&](size_t i, std::byte* /*scratch*/) {
    found[i] = misfit_of(spectrum_, psfs[i]);
  });
  return found;
}

double BlurSurvey::sharp_share(const Psf& psf) const {
  return over_windows(SharpParts(spectrum_.gains_of(psf))).share();
}

double BlurSurvey::overshoot_share(const Psf& psf) const {
  return over_windows(Overshoot(psf), kMostTriedWindows).share();
}

BlurSurvey::Guard BlurSurvey::guard(const Psf& psf, bool chosen_gaussian) const {
  if (!has_enough()) return {};
  const GaussianFit found = fit_gaussian(spectrum_);
  const double excess = psf.width() / (std::numbers::sqrt2 * std::max(found.along, kSharp));
  const double unexplained = unexplained_noise(spectrum_, psf);
  const double factor = unexplained < kTolerated ? 1 : unexplained;
  if (!found.sure || excess < kTooWide || (factor == 1 && !chosen_gaussian)) return {factor};
  // Only a Gaussian gets a minimum weight. The width of any other PSF says too little about its
  // effect.
  return {
      factor,
      chosen_gaussian ? std::min(kWeightPerExcess * std::pow(excess - 1, 2), kHeaviestWeight) : 0,
      "the PSF is wider than the image's blur, which seems to be " +
          (found.along > 0 ? spell_gaussian(found) : "under gaussian:0.6")};
}

}  // namespace halotile
