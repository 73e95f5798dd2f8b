// Learns an image's blur from its samples, and checks a PSF against them.
#pragma once

#include <string>

#include "kernels/blind/spectrum.h"
#include "kernels/deblur/psf.h"
#include "src/survey/survey.h"

namespace halotile {

// What --psf says of an image with no blur.
inline constexpr const char* kNoBlur = "gaussian:0";

class BlurSurvey {
 public:
  // `noise` has an entry for each band.
  BlurSurvey(Survey& survey, const std::vector<Noise>& noise, LightCurve light);

  // These give a value for --psf, and warn if they are unsure or find no blur.
  std::string estimate_gaussian() const;
  std::string estimate_motion() const;

  // The factor by which the noise must be taken to be stronger, for deblurring with `psf` to do no
  // harm. It warns if that is because the PSF is wider than the blur.
  double guard(const Psf& psf, bool can_raise_weight) const;

 private:
  const Survey& survey_;
  Spectrum spectrum_;
};

}  // namespace halotile
