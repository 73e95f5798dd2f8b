// Finds whether noise grows or shrinks with brightness.
#pragma once

#include "kernels/noise/flattest.h"

namespace halotile {

// Returns a slope of zero unless the flattest blocks of several brightnesses hold only noise, and
// their variances lie on a line that is clearly not level. `rings` are those where noise dominates.
Growth fit_growth(const NoiseBlocks& blocks, float least_activity, RingRange rings);

}  // namespace halotile
