// Measures an image's blur in the survey's samples, and checks whether a PSF fits them.
// blur_choice.h decides what to believe.
#pragma once

#include <optional>
#include <string>

#include "kernels/blind/explanation.h"
#include "kernels/blind/gaussian_fit.h"
#include "kernels/deblur/psf.h"
#include "src/survey/survey.h"

namespace halotile {

std::string spell_gaussian(const GaussianFit& fit);  // Returns a value for --psf.

class BlurSurvey {
 public:
  // Adjustments that limit the damage from a PSF that does not fit the image.
  struct Guard {
    // The factor by which to raise the noise level, so that deblurring does no harm.
    double noise_factor = 1;
    double least_weight = 0;  // The minimum weight, as a fraction of the range.
    std::string warning;      // Set if the PSF is wider than the image's blur.
  };

  // `noise` has an entry for each band.
  BlurSurvey(Survey& survey, const std::vector<Noise>& noise, LightCurve light, double saturation);

  bool has_enough() const;
  double sampled_pixels() const;
  const Spectrum& spectrum() const { return spectrum_; }

  double periodic_share() const;
  GaussianFit gaussian() const;
  double disk_radius() const;
  std::vector<Psf> shakes() const;
  std::vector<Misfit> misfits(const std::vector<Psf>& psfs) const;

  // Returns the share of the samples that are sharper than the PSF allows.
  double sharp_share(const Psf& psf) const;
  // Returns the share that undoing the PSF would throw far beyond the range.
  double overshoot_share(const Psf& psf) const;

  // Checks `psf` against the image's spectrum. `chosen_gaussian` says that the user chose a
  // Gaussian. Its width is then also compared with the estimated blur, which detects a smaller
  // excess than the spectrum's unexplained noise does.
  Guard guard(const Psf& psf, bool chosen_gaussian) const;

 private:
  static constexpr size_t kMostWindows = 96;

  // Adds up to `most` windows to a copy of `sum`, on several threads and in a fixed order.
  template <typename Sum>
  Sum over_windows(Sum sum, size_t most = kMostWindows) const;

  Survey& survey_;
  std::vector<int> bands_;
  double saturation_;
  std::vector<SpectrumWindow> windows_;
  Spectrum spectrum_;
  mutable std::optional<double> periodic_share_;
};

}  // namespace halotile
