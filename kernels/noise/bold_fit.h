// Estimates a band's noise by taking all the high frequencies of its flattest blocks for noise.
// Unlike fit_noise(), it errs high. Deblurring needs that, because it amplifies any noise that it
// does not allow for. So does a photo under a method that knows nothing of cameras, because a
// camera's processing makes noise as uneven as texture.
#pragma once

#include "kernels/noise/fit.h"

namespace halotile {

struct BoldFit {
  Noise noise;
  double correlation = 0;  // The mean correlation with the other bands' noise, if it is asked for.
};

BoldFit fit_noise_boldly(const FitNoise& task, bool correlate);

}  // namespace halotile
