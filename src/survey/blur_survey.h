// Learns an image's blur from its samples, and checks a PSF against them.
#pragma once

#include <string>

#include "kernels/blind/gaussian_fit.h"
#include "kernels/deblur/psf.h"
#include "src/survey/survey.h"

namespace halotile {

// What --psf says of an image with no blur.
inline constexpr const char* kNoBlur = "gaussian:0";

class BlurSurvey {
 public:
  struct Estimate {
    std::string psf;      // A value for --psf.
    std::string warning;  // If it is unsure, or finds no blur.
  };

  struct Guard {
    double noise_factor = 1;  // How much stronger the noise must be taken to be, to do no harm.
    double least_weight = 0;  // As a share of the range.
    std::string warning;      // If the PSF is wider than the blur.
  };

  // `noise` has an entry for each band.
  BlurSurvey(Survey& survey, const std::vector<Noise>& noise, LightCurve light);

  Estimate gaussian() const;
  Estimate motion() const;
  // A Gaussian that the user chose is also held against the estimate, which sees a smaller excess.
  Guard guard(const Psf& psf, bool chosen_gaussian) const;

 private:
  // Adds every window to a copy of `sum`, on several threads and in a fixed order.
  template <typename Sum>
  Sum over_windows(Sum sum) const;

  bool has_enough() const;
  GaussianFit fit() const;

  const Survey& survey_;
  std::vector<SpectrumWindow> windows_;
  Spectrum spectrum_;
};

}  // namespace halotile
