// Turns correlated bands into components. A few of those hold nearly all the scene, while the noise
// is spread over all of them, so far more of it can be removed.
#pragma once

#include <span>
#include <vector>

#include "core/constant.h"
#include "kernels/noise/noise.h"

namespace halotile {

// Bands that are denoised together, each in units of its noise. There may be only one.
struct BandMix {
  std::vector<int> bands;
  double grain = 0;
  // Reflecting a pixel's values in each of these mirrors in turn gives its components. A mirror is
  // a vector u with an entry for each band, and takes x to x - u (u . x). No component is dropped,
  // so a rare material that the survey never saw keeps its spectrum.
  int mirror_count = 0;
  Constant mirrors;
  std::vector<float> levels;  // Each component's noise. A negative level also undoes a reflection.
};

// `components` has a row for each principal component, with a weight for each band. The rows need
// not be exactly orthogonal. A band whose weights are all zero is denoised alone, and one
// without noise is in no mix.
std::vector<BandMix> band_mixes(std::span<const Noise> noise,
                                const std::vector<std::vector<double>>& components,
                                double correlation);

// Returns the largest number of bands in any of the mixes.
int largest_mix(std::span<const BandMix> mixes);

}  // namespace halotile
