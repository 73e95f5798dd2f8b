// Plain whole-image answers in double precision, which share no code with the kernels.
#pragma once

#include "kernels/convert/convert.h"
#include "tests/support/images.h"

namespace halotile::test {

// The mean of the valid pixels under a Gaussian, weighted by alpha if the last plane is that.
Image reference_gaussian(const Image& image, double sigma, Border border);

// For each valid pixel of the first band, `rule` of the values in a window of offsets from it, row
// by row. Invalid ones are NaN.
using WindowRule = std::function<double(std::vector<double>& values, double centre)>;
Image reference_filter(const Image& image, const Rect& window, Border border,
                       const WindowRule& rule);

struct RofSolution {
  Image image;
  double rms_bound = 0;  // How far it can be from the true minimiser, by the duality gap.
};

// Minimises |u - f|^2 / 2 + weight * TV(u) by Chambolle and Pock's primal-dual method.
RofSolution reference_rof(const Image& image, double weight, int iterations);

}  // namespace halotile::test
