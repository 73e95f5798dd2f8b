// Chooses the PSF that best explains an image's samples, or none if no PSF clearly does.
#pragma once

#include <string>

#include "src/survey/blur_survey.h"

namespace halotile {

// The value of --psf for an image with no blur.
inline constexpr const char* kNoBlur = "gaussian:0";

enum class BlurKind : std::uint8_t { any, disk, motion, shake };

struct BlurEstimate {
  std::string psf;          // A value for --psf.
  std::string warning;      // Set if the estimate is uncertain, or if no blur was found.
  double least_weight = 0;  // As a share of the range.
};

// Looks for a disk, straight motion or a shake, which all leave dips in the spectrum. With
// BlurKind::any, returns nullopt if the spectrum has none, so that the blur is at most a Gaussian.
std::optional<BlurEstimate> choose_shaped_blur(const BlurSurvey& blur, BlurKind kind);

BlurEstimate choose_gaussian_blur(const BlurSurvey& blur);

// Returns whether the image is a repeating pattern, which `psf` brings back to no more than a
// picture's contrast. Its peaks pass even where the PSF is faint, and do not speak against the PSF.
bool is_pattern_under(const BlurSurvey& blur, const Psf& psf);

}  // namespace halotile
