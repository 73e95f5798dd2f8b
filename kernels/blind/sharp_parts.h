// Looks for parts of an image that are sharper than a PSF allows, such as the subject of a photo
// whose background is soft. Their slopes hold frequencies that the PSF would have removed.
#pragma once

#include <vector>

#include "kernels/blind/spectrum.h"

namespace halotile {

class SharpParts {
 public:
  // `gains` is the PSF's squared spectrum.
  explicit SharpParts(const Power& gains);

  static std::size_t scratch_bytes();
  void add(const SpectrumWindow& window, std::byte* scratch);
  void add(const SharpParts& other);

  // Returns the share of the area that is too sharp.
  double share() const;

 private:
  // The mean squared slope in a small square, and the part of it that the PSF forbids.
  struct Square {
    float slope = 0;
    float forbidden = 0;
  };

  Power filter_;
  double usual_ = 0;  // The share of a sharp picture's slopes that the filter passes.
  std::vector<Square> squares_;
};

}  // namespace halotile
