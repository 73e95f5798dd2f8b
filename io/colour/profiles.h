// Makes ICC profiles for files that describe their colours in another way.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace halotile {

// What an image's first bands mean, if they are neither grey nor RGB.
enum class ColourSpace : std::uint8_t {
  plain,
  cmyk,        // Zero is no ink.
  lab,         // Grey has a and b in the middle of their range, although a TIFF stores them signed.
  icc_lab,     // The same, for a TIFF that stores them unsigned.
  other_inks,  // Only a file has this. Its bands are taken as plain ones.
};

constexpr int colours_in(ColourSpace space) { return space == ColourSpace::cmyk ? 4 : 3; }
constexpr const char* name_of(ColourSpace space) {
  return space == ColourSpace::cmyk ? "CMYK" : "Lab";
}

// The x and y of white, red, green and blue.
using Chromaticities = std::array<double, 8>;
inline constexpr Chromaticities kSrgbPrimaries{0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};

// The same arguments always give the same bytes.
std::string srgb_profile(bool grey);
std::string adobe_rgb_profile();
// Light is the stored value to the power of `gamma`.
std::string gamma_profile(const Chromaticities& primaries, double gamma, bool grey);
// Takes the code points of ITU-T H.273, as HEIF and PNG store them. Returns "" if they mean sRGB.
std::string coded_profile(int primaries, int transfer);

// Returns whether a transfer code point is that of HDR video, for which a profile is only a
// stand-in.
constexpr bool is_hdr_transfer(int transfer) { return transfer == 16 || transfer == 18; }

// Returns the four letters by which a profile names its kind of image, such as "RGB " or "GRAY".
std::string kind_of_profile(const std::string& profile);

}  // namespace halotile
