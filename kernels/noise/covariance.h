// Sums the products of samples, each of which has a value for every band.
#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "core/plane.h"

namespace halotile {

class Covariance {
 public:
  explicit Covariance(int64_t bands)
      : sums_(Eigen::MatrixXd::Zero(bands, bands)), batch_(bands, 256) {}

  int64_t count() const { return count_; }

  // A sample with an invalid value is left out.
  void add(const Eigen::VectorXd& sample) {
    if (!sample.allFinite()) return;
    batch_.col(count_++ % batch_.cols()) = sample;
    if (count_ % batch_.cols() == 0) sums_.noalias() += batch_ * batch_.transpose();
  }

  Eigen::MatrixXd result() const {
    const Eigen::MatrixXd rest = batch_.leftCols(count_ % batch_.cols());
    return (sums_ + rest * rest.transpose()) / static_cast<double>(std::max<int64_t>(count_, 1));
  }

 private:
  Eigen::MatrixXd sums_;
  Eigen::MatrixXd batch_;
  int64_t count_ = 0;
};

// Calls visit(patch, x, y) at places all over the patches, as many as a covariance of that many
// bands is worth. The pixels up to `reach` to the right and below lie in the patch too.
template <typename Visit>
void for_each_place(std::span<const Planes<const float>> patches, int64_t bands, int64_t reach,
                    const Visit& visit) {
  const int64_t wanted = std::clamp<int64_t>(2'000'000 / bands, 10'000, 40'000);
  for (const Planes<const float>& patch : patches) {
    const Rect& all = patch.rect();
    const Rect area = Rect::between(all.x, all.y, all.right() - reach, all.bottom() - reach);
    const int64_t step = (area.area() * std::ssize(patches) / wanted) | 1;
    for (int64_t i = 0; i < area.area(); i += step) {
      visit(patch, area.x + i % area.width, area.y + i / area.width);
    }
  }
}

// Returns the bands of a range that are valid in most places where any of them is.
inline std::vector<int> well_covered(std::span<const Planes<const float>> patches, int first,
                                     int count) {
  std::vector<int64_t> valid(count);
  for_each_place(patches, count, 0, [&](const Planes<const float>& patch, int64_t x, int64_t y) {
    for (int k = 0; k < count; ++k) valid[k] += is_valid(*patch[first + k].at(x, y)) ? 1 : 0;
  });
  std::vector<int> bands;
  const int64_t most = std::ranges::max(valid);
  for (int k = 0; k < count; ++k) {
    if (valid[k] > most * 3 / 4) bands.push_back(first + k);
  }
  return bands;
}

}  // namespace halotile
