#include "io/colour/to_srgb.h"

#include <algorithm>
#include <cmath>

#include "io/colour/lcms.h"

namespace halotile {

ToSrgb::ToSrgb(ColourSpace space, const std::string& profile, int bands, float white)
    : bands_(bands) {
  const bool is_lab = space == ColourSpace::lab || space == ColourSpace::icc_lab;
  gains_.fill(UINT16_MAX / white);
  // Little CMS has grey at 128 * 257.
  if (is_lab) gains_[1] = gains_[2] = 256 * 257 / (white + 1);
  if (space == ColourSpace::icc_lab) gains_[0] = gains_[1];

  const lcms::Profile from =
      lcms::owned(is_lab ? cmsCreateLab4Profile(nullptr)
                         : cmsOpenProfileFromMem(profile.data(), profile.size()));
  if (!from) return;
  const int kind = is_lab ? PT_Lab : (bands == 1 ? PT_GRAY : (bands == 3 ? PT_RGB : PT_CMYK));
  const cmsUInt32Number format =
      COLORSPACE_SH(kind) | CHANNELS_SH(bands) | EXTRA_SH(4 - bands) | BYTES_SH(2);
  // A table would be too coarse for Lab, most of which lies outside sRGB.
  const cmsUInt32Number flags = cmsFLAGS_NOCACHE | (is_lab ? cmsFLAGS_NOOPTIMIZE : 0);
  if (void* made =
          cmsCreateTransform(from.get(), format, lcms::owned(cmsCreate_sRGBProfile()).get(),
                             TYPE_RGBA_16, INTENT_PERCEPTUAL, flags)) {
    transform_.reset(made, cmsDeleteTransform);
  }
}

void ToSrgb::convert(std::span<Pixel> pixels) const {
  std::array<std::array<std::uint16_t, 4>, 256> words{};
  for (size_t first = 0; first < pixels.size(); first += words.size()) {
    const auto run = pixels.subspan(first, std::min(words.size(), pixels.size() - first));
    for (size_t i = 0; i < run.size(); ++i) {
      for (int band = 0; band < bands_; ++band) {
        const float value = run[i][band] * gains_[band];
        words[i][band] = value > 0 ? std::lrint(std::min<float>(value, UINT16_MAX)) : 0;
      }
    }
    if (transform_) cmsDoTransform(transform_.get(), words.data(), words.data(), run.size());
    for (size_t i = 0; i < run.size(); ++i) {
      const auto share = [&](int band) { return static_cast<float>(words[i][band]) / UINT16_MAX; };
      for (int band = 0; band < 3; ++band) {
        run[i][band] = !transform_ && bands_ == 4 ? (1 - share(band)) * (1 - share(3))
                                                  : share(!transform_ && bands_ == 1 ? 0 : band);
      }
    }
  }
}

}  // namespace halotile
