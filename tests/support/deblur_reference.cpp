#include "tests/support/deblur_reference.h"

#include <cmath>

namespace halotile::test {
namespace {

std::vector<double> values_of(const Image& image) {
  std::vector<double> values;
  for (int64_t y = 0; y < image.size().height; ++y) {
    for (int64_t x = 0; x < image.size().width; ++x) values.push_back(image.at(0, x, y));
  }
  return values;
}

}  // namespace

DeblurProblem::DeblurProblem(Image image, const Image& psf, bool l1, double weight)
    : image_(std::move(image)),
      values_(values_of(image_)),
      psf_(psf.size()),
      taps_(values_of(psf)),
      l1_(l1),
      weight_(weight),
      area_(Rect::between(psf_.width / 2 - (psf_.width - 1), psf_.height / 2 - (psf_.height - 1),
                          image_.size().width + psf_.width / 2,
                          image_.size().height + psf_.height / 2)) {}

template <typename Visit>
void DeblurProblem::for_each_term(const Visit& visit) const {
  const int64_t width = image_.size().width;
  for (int64_t pixel = 0; pixel < std::ssize(values_); ++pixel) {
    if (std::isnan(values_[pixel])) continue;
    const int64_t x = pixel % width + psf_.width / 2 - area_.x;
    const int64_t y = pixel / width + psf_.height / 2 - area_.y;
    for (int64_t row = 0; row < psf_.height; ++row) {
      for (int64_t column = 0; column < psf_.width; ++column) {
        visit(pixel, (y - row) * area_.width + x - column, taps_[row * psf_.width + column]);
      }
    }
  }
}

DeblurProblem::Unknown DeblurProblem::extended(const Image& image) const {
  Unknown u;
  for (int64_t y = area_.y; y < area_.bottom(); ++y) {
    for (int64_t x = area_.x; x < area_.right(); ++x) {
      const double value = image.at(0, std::clamp<int64_t>(x, 0, image.size().width - 1),
                                    std::clamp<int64_t>(y, 0, image.size().height - 1));
      u.push_back(std::isnan(value) ? 128 : value);
    }
  }
  return u;
}

Image DeblurProblem::cropped(const Unknown& u) const {
  Image image = image_;
  image.fill(0, [&](int64_t x, int64_t y) {
    return std::isnan(image_.at(0, x, y)) ? NAN : u[(y - area_.y) * area_.width + x - area_.x];
  });
  return image;
}

std::vector<double> DeblurProblem::misfits(const Unknown& u) const {
  std::vector<double> misfits(values_.size());
  std::ranges::transform(values_, misfits.begin(), std::negate());
  for_each_term(
      [&](int64_t pixel, int64_t unknown, double tap) { misfits[pixel] += tap * u[unknown]; });
  return misfits;
}

std::pair<double, double> DeblurProblem::gradient(const Unknown& u, int64_t at) const {
  return {(at + 1) % area_.width != 0 ? u[at + 1] - u[at] : 0,
          at + area_.width < area_.area() ? u[at + area_.width] - u[at] : 0};
}

double DeblurProblem::objective(const Unknown& u, double epsilon) const {
  double total = 0;
  for (const double misfit : misfits(u)) {
    if (!std::isnan(misfit)) total += l1_ ? std::hypot(misfit, epsilon) : misfit * misfit / 2;
  }
  for (int64_t at = 0; at < area_.area(); ++at) {
    const auto [dx, dy] = gradient(u, at);
    total += weight_ * std::hypot(dx, dy, epsilon);
  }
  return total;
}

DeblurProblem::Unknown DeblurProblem::minimiser(int iterations, double huber) const {
  // The squared norms of k and of the gradient are at most 1 and 8.
  const double primal_step = l1_ ? 20 : 3;
  const double data_step = 0.49 / primal_step;
  const double gradient_step = data_step / 8;
  Unknown u = extended(image_);
  Unknown ahead = u;
  Unknown px(u.size());
  Unknown py(u.size());
  std::vector<double> q(values_.size());
  for (int done = 0; done < iterations; ++done) {
    std::ranges::transform(q, misfits(ahead), q.begin(), [&](double dual, double misfit) {
      const double moved = dual + data_step * misfit;
      return l1_ ? std::clamp(moved, -1.0, 1.0) : moved / (1 + data_step);
    });
    Unknown change(u.size());
    for_each_term(
        [&](int64_t pixel, int64_t unknown, double tap) { change[unknown] -= tap * q[pixel]; });
    for (int64_t at = 0; at < area_.area(); ++at) {
      const auto [dx, dy] = gradient(ahead, at);
      px[at] = (px[at] + gradient_step * dx) / (1 + gradient_step * huber / weight_);
      py[at] = (py[at] + gradient_step * dy) / (1 + gradient_step * huber / weight_);
      const double excess = std::max(std::sqrt(px[at] * px[at] + py[at] * py[at]) / weight_, 1.0);
      px[at] /= excess;
      py[at] /= excess;
      change[at] += px[at] + py[at] - (at > 0 ? px[at - 1] : 0) -
                    (at >= area_.width ? py[at - area_.width] : 0);
    }
    for (int64_t at = 0; at < area_.area(); ++at) {
      u[at] += primal_step * change[at];
      ahead[at] = u[at] + primal_step * change[at];
    }
  }
  return u;
}

}  // namespace halotile::test
