#include "src/survey/network_choice.h"

#include "src/survey/noise_survey.h"
#include "src/survey/photo_survey.h"

namespace halotile {
namespace {

// Up to this share of white, a photo's grain is part of the picture.
constexpr double kFaintGrain = 0.008;

// The photo network's first look, as a multiple of the survey's level, is about 1.2 where both see
// the noise. Below kMissed, it has taken the noise for detail. Above kProcessed, the survey has, as
// it does with any noise that a camera has smoothed or compressed.
constexpr double kMissed = 0.7;
constexpr double kProcessed = 3;

bool is_grey_photo(const ImageShape& shape) {
  return shape.bands == 1 && shape.photo && shape.type == PixelType::uint8;
}

// Scanners and editors write TIFFs that nothing marks as photos.
bool may_be_photo(const ImageShape& shape) {
  if (shape.placed || shape.derived) return false;
  const bool colour = shape.rgb && shape.bands == 3;
  if (shape.type == PixelType::float32) return colour;
  return (colour || shape.bands == 1) &&
         (shape.type == PixelType::uint8 || shape.type == PixelType::uint16);
}

}  // namespace

double white_of(Survey& survey) {
  const ImageShape& shape = survey.shape();
  if (shape.largest > 0 && (shape.photo || shape.type != PixelType::uint16)) return shape.largest;
  float most = 0;
  for (const Spread& spread : survey.spreads()) most = std::max(most, spread.most);
  // Noise may have taken a float's values somewhat above white.
  const double excess = shape.largest > 0 ? 1 : 2;
  for (const double white : {1, 255, 4095, 16383}) {
    if (most <= excess * white) return white;
  }
  return 65535;
}

std::optional<PhotoNoise> noise_as_photo(Survey& survey) {
  const ImageShape& shape = survey.shape();
  const bool is_known = is_colour_photo(shape) || is_grey_photo(shape);
  if (!is_known && !may_be_photo(shape)) return std::nullopt;
  const double white = white_of(survey);
  const NoiseFit fit = fit_band(survey, shape.bands / 2);
  const bool is_plain = fit.is_certain && fit.noise.level > kFaintGrain * white;
  // The measured network is the better one for Gaussian noise, but knows nothing of colour
  // blotches.
  if (is_plain && !is_colour_photo(shape)) return std::nullopt;
  const double level = typical_photo_noise(survey, white);
  if (is_plain && level < kMissed * fit.noise.level) return std::nullopt;
  if (!is_known && level <= kProcessed * fit.noise.level) return std::nullopt;
  return PhotoNoise{white, level};
}

}  // namespace halotile
