// The deblurring problem in plain double precision, with no FFT and no code of the kernels.
#pragma once

#include <vector>

#include "tests/support/images.h"

namespace halotile::test {

class DeblurProblem {
 public:
  // Over every pixel that the PSF spreads into the image, row by row.
  using Unknown = std::vector<double>;

  // The PSF is an image too, and sums to one.
  DeblurProblem(Image image, const Image& psf, bool l1, double weight);

  // An image of the same size, with its edge pixels repeated outwards, and the way back.
  Unknown extended(const Image& image) const;
  Image cropped(const Unknown& u) const;

  // With absolute values smoothed by `epsilon`.
  double objective(const Unknown& u, double epsilon) const;

  // By Chambolle and Pock's primal-dual method.
  Unknown minimiser(int iterations, double huber) const;  // Gradients under `huber` are squared.

 private:
  // Calls visit(pixel, unknown, tap) for every term of k * u at a valid pixel.
  template <typename Visit>
  void for_each_term(const Visit& visit) const;
  std::vector<double> misfits(const Unknown& u) const;
  std::pair<double, double> gradient(const Unknown& u, int64_t at) const;

  Image image_;
  std::vector<double> values_;
  Size psf_;
  std::vector<double> taps_;
  bool l1_;
  double weight_;
  Rect area_;  // Of the unknown, in the image's coordinates.
};

}  // namespace halotile::test
