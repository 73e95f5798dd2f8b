// The numbers that set each round of deblurring with the network. Most were trained with it, and
// follow its weights in their file.
#pragma once

#include <span>

#include "kernels/deblur/deblur.h"

namespace halotile::deblur::prior {

// One band takes three rounds. Colour takes two, which keeps it about as fast.
constexpr int rounds_for(int bands) { return bands == 1 ? 3 : 2; }

enum class Filter : std::uint8_t { luma, bold, chroma, fill };

// How much a change to the estimate costs, beside the misfit that it removes.
struct Penalty {
  float on_values;
  float on_gradients;
};

class Schedule {
 public:
  Schedule(const DeblurBand& band, int bands);

  // The noise's power falls with frequency as exp(-decay |D|^2).
  float decay() const { return static_cast<float>(decay_); }
  // About how far a deblurred picture is from the truth, as a share of the range.
  float unit() const;
  Penalty penalty(int round, Filter filter) const;
  std::span<const float> fill_steps(int round) const;

 private:
  int first_round_;  // Colour's rounds are stored after the others.
  double decay_ = 0;
  double noise_ = 1;  // Its amplitude at zero frequency, in hundredths of the range.
};

// A filter rings for as far as the zeros of the PSF's spectrum are sharp. Adding the square of that
// spectrum's slope over a length to its power makes all ringing fade within that length.
struct Blunting {
  float length;
  float centre_x;  // The PSF's centre of mass, from its middle tap.
  float centre_y;
};
Blunting blunting_of(const Psf& psf);

// The estimate covers every pixel that the PSF spreads into the input, and this many more.
inline constexpr int64_t kRim = 4;
// The periodic arrays reach this much further, which keeps their opposite edges apart.
inline constexpr int64_t kGap = 12;

// Returns the pixels of the estimate. They are whole cells of the network.
Rect unknown_around(const Rect& input, Size psf);

}  // namespace halotile::deblur::prior
