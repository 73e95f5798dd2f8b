// Tries a PSF, and counts the pixels that it throws far beyond the values around them. A regular
// texture has dips in its own spectrum, which a wrong PSF can match. Undoing such a PSF does not
// sharpen the texture, but multiplies it.
#pragma once

#include "kernels/blind/spectrum.h"

namespace halotile {

class Overshoot {
 public:
  explicit Overshoot(const Psf& psf) : psf_(&psf) {}

  std::size_t scratch_bytes() const;
  void add(const SpectrumWindow& window, std::byte* scratch);
  void add(const Overshoot& other);

  double share() const { return static_cast<double>(beyond_) / static_cast<double>(valid_ + 1); }

 private:
  const Psf* psf_;
  int64_t valid_ = 0;
  int64_t beyond_ = 0;
};

}  // namespace halotile
