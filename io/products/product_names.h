// What the name of a file in a satellite product says about it. Landsat's and Sentinel-2's names
// are fixed by their makers, and many other products end a band's name as they do.
#pragma once

#include <optional>
#include <string>

namespace halotile {

struct BandName {
  std::string prefix;  // The path up to the band, which the scene's other files share.
  std::string band;    // Such as B4, SR_B4, B8A_20m or TCI_10m.
  bool is_thermal = false;
};

std::optional<BandName> band_in(const std::string& path);

// Returns the start of the path that all files of a Landsat product or a SAFE folder share, or ""
// for any other file.
std::string mission_product_of(const std::string& path);

// Returns whether a file of such a product holds what the instrument saw, and not a by-product.
bool is_mission_image(const std::string& path);

// Returns whether the name is that of a band of flags, classes, angles or the like.
bool names_auxiliary_band(const std::string& path);

// Returns whether the product's maker reserves zero in this file for fill.
bool has_zero_for_fill(const std::string& path);

// Returns whether the name is that of a file which marks its folder as a Sentinel product.
bool marks_product_folder(const std::string& path);

}  // namespace halotile
