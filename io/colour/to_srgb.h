// Converts an image's colours to sRGB, through its ICC profile.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "io/colour/profiles.h"

namespace halotile {

class ToSrgb {
 public:
  // The image has `bands` colours, whose values run from 0 to `white`. A profile that does not suit
  // them is ignored: grey and RGB then count as sRGB, and inks as ideal ones.
  ToSrgb(ColourSpace space, const std::string& profile, int bands, float white);

  bool has_profile() const { return transform_ != nullptr; }

  // Replaces the first three values of each pixel by its red, green and blue, from 0 to 1. Threads
  // may call this concurrently.
  using Pixel = std::array<float, 4>;
  void convert(std::span<Pixel> pixels) const;

 private:
  int bands_;
  Pixel gains_{};  // These scale the values to Little CMS's 16 bits.
  std::shared_ptr<void> transform_;
};

}  // namespace halotile
