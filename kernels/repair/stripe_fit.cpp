#include "kernels/repair/stripe_fit.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "kernels/repair/stripe_spectrum.h"

namespace halotile {
namespace {

using Eigen::Matrix2d;
using Eigen::Vector2d;

// The scene's errors go together from one line to the next, which a line's own parts cannot show.
constexpr double kCaution = 6;
constexpr double kUnknown = 1e6;
constexpr double kOutlier = 4.5;
// A step with a steeper slope is the rim of something that hides the ground, such as a road.
constexpr double kSteepest = 0.5;
constexpr int64_t kWidestStripe = 3;
constexpr double kFaintestAlone = 0.05;  // As a share of the band's deviation.
constexpr double kLeastEvidence = 0.3;   // In the logarithm of the likelihood, for each line.

// Offset and gain at the band's level, in units of the band's deviation.
struct MeasuredStep {
  Vector2d value = Vector2d::Zero();
  Matrix2d error = kUnknown * Matrix2d::Identity();

  bool is_known() const { return error(0, 0) < kUnknown; }
};

double middle_of(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

template <typename Function>
double middle_of(const std::vector<MeasuredStep>& steps, const Function& function) {
  std::vector<double> values;
  for (const MeasuredStep& step : steps) {
    if (step.is_known()) values.push_back(function(step));
  }
  return middle_of(std::move(values));
}

double typical_offset(const std::vector<MeasuredStep>& steps) {
  return 1.48 * middle_of(steps, [](const MeasuredStep& step) { return std::abs(step.value[0]); });
}

std::vector<MeasuredStep> in_common_units(std::span<const LineStep> steps, const Stripes& band) {
  const auto matrix = [](const std::array<double, 3>& m) {
    return Matrix2d{{m[0], m[1]}, {m[1], m[2]}};
  };
  std::vector<MeasuredStep> all(steps.size());
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    const LineStep& step = steps[i];
    if (!step.is_known) continue;
    double misfit = 0;
    for (int64_t k = i - 2; k <= i + 2; ++k) {
      const LineStep& other = steps[std::clamp<int64_t>(k, 0, std::ssize(steps) - 1)];
      misfit += (other.is_known ? other : step).misfit / 5;
    }
    const Matrix2d error = kCaution * (matrix(step.scatter) + misfit * matrix(step.precision)) / 2;
    const Matrix2d change{{1 / band.deviation, (band.level - step.level) / band.deviation}, {0, 1}};
    all[i] = {change * Vector2d(step.offset, step.slope),
              change * error * change.transpose() + 1e-9 * Matrix2d::Identity()};
  }
  return all;
}

bool stands_out(const MeasuredStep& step, double typical) {
  return std::abs(step.value[0]) > kOutlier * std::sqrt(typical * typical + step.error(0, 0) / 4);
}

bool shows_the_ground(const MeasuredStep& step) {
  return std::abs(step.value[1]) + 2 * std::sqrt(step.error(1, 1)) < kSteepest;
}

void forget_rims(std::vector<MeasuredStep>& steps) {
  const double typical = typical_offset(steps);
  for (MeasuredStep& step : steps) {
    if (std::abs(step.value[1]) - std::sqrt(step.error(1, 1)) > kSteepest ||
        (stands_out(step, typical) && !shows_the_ground(step)))
      step = {};
  }
}

// A step that stands far out is a lone stripe if another step soon undoes it. Any other is the
// scene's, and is forgotten. Returns each line's extra variance.
std::vector<double> sort_outliers(std::vector<MeasuredStep>& steps) {
  const double typical = typical_offset(steps);
  const std::vector<MeasuredStep> given = steps;
  std::vector<double> extras(steps.size() + 1);
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    if (!stands_out(given[i], typical)) continue;
    const double offset = given[i].value[0];
    const bool is_certain =
        std::abs(offset) >
        std::max(kFaintestAlone, 1.5 * kOutlier * std::sqrt(given[i].error(0, 0)));
    bool is_undone = false;
    for (int64_t k = std::max<int64_t>(i - kWidestStripe, 0);
         k <= std::min(i + kWidestStripe, std::ssize(steps) - 1); ++k) {
      if (!is_certain || !shows_the_ground(given[k]) || given[k].value[0] / offset > -0.4) continue;
      is_undone = true;
      for (int64_t line = std::min(i, k) + 1; line <= std::max(i, k); ++line)
        extras[line] = std::max(extras[line], offset * offset);
    }
    if (!is_undone) steps[i] = {};
  }
  return extras;
}

// The lines' errors are independent, with a common covariance. The steps are their differences, so
// the steps' covariance is block-tridiagonal, and one sweep each way gives Wiener's estimate.
class StripeFilter {
 public:
  StripeFilter(const std::vector<MeasuredStep>& steps, const std::vector<double>& extras,
               Matrix2d common)
      : extras_(&extras), common_(std::move(common)), swept_(steps) {
    for (size_t i = 0; i < swept_.size(); ++i) {
      auto& [value, error] = swept_[i];
      error += prior(i) + prior(i + 1);
      if (i > 0) {
        const Matrix2d carry = prior(i) * swept_[i - 1].error;
        value += carry * swept_[i - 1].value;
        error -= carry * prior(i);
      }
      evidence_ -= std::log(error.determinant()) / 2;
      error = error.inverse().eval();
      evidence_ -= value.dot(error * value) / 2;
    }
  }

  double evidence() const { return evidence_; }

  std::array<std::vector<double>, 2> estimate() const {
    std::array<std::vector<double>, 2> lines;
    lines.fill(std::vector<double>(swept_.size() + 1));
    Vector2d after = Vector2d::Zero();
    for (size_t line = swept_.size() + 1; line-- > 0;) {
      Vector2d before = Vector2d::Zero();
      if (line > 0)
        before = swept_[line - 1].error * (swept_[line - 1].value + prior(line) * after);
      const Vector2d own = prior(line) * (before - after);
      lines[0][line] = own[0];
      lines[1][line] = own[1];
      after = before;
    }
    return lines;
  }

 private:
  Matrix2d prior(size_t line) const {
    return common_ + Matrix2d(Vector2d((*extras_)[line], 0.03 * (*extras_)[line]).asDiagonal());
  }

  const std::vector<double>* extras_;
  Matrix2d common_;
  std::vector<MeasuredStep> swept_;  // With the inverse in place of each error.
  double evidence_ = 0;
};

// Tries several sizes of the detectors' offsets and of their gains, which act from zero.
StripeFilter likeliest_filter(const std::vector<MeasuredStep>& steps,
                              const std::vector<double>& extras, double level) {
  const StripeFilter none(steps, extras, Matrix2d::Zero());
  const double size = typical_offset(steps) / std::sqrt(2);
  const Vector2d of_gain = Vector2d(level, 1).normalized();
  StripeFilter best = none;
  for (const double offset : {0.0, 0.3, 0.7, 1.0}) {
    for (const double gain : {0.0, 0.2, 0.5, 1.0, 1.5}) {
      const Matrix2d shares = Matrix2d(Vector2d(offset * offset, 0).asDiagonal()) +
                              gain * gain * of_gain * of_gain.transpose();
      StripeFilter filter(steps, extras, size * size * shares);
      if (filter.evidence() > best.evidence()) best = std::move(filter);
    }
  }
  const auto known = static_cast<double>(std::ranges::count_if(steps, &MeasuredStep::is_known));
  return best.evidence() - none.evidence() > 20 + kLeastEvidence * known ? best : none;
}

std::vector<double> take_banding_from(std::vector<MeasuredStep>& steps, int term) {
  std::vector<double> values(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) values[i] = steps[i].value[term];
  const double variance =
      middle_of(steps, [&](const MeasuredStep& step) { return step.error(term, term); });
  std::vector<double> banding = take_banding(values, variance);
  for (size_t i = 0; i < steps.size(); ++i) steps[i].value[term] = values[i];
  return banding;
}

}  // namespace

Stripes fit_stripes(std::span<const LineStep> steps) {
  Stripes band{std::vector<double>(steps.size() + 1), std::vector<double>(steps.size() + 1)};
  const auto known = static_cast<double>(std::ranges::count_if(steps, &LineStep::is_known));
  if (known < 16) return band;
  double variance = 0;
  for (const LineStep& step : steps) band.level += step.is_known ? step.level / known : 0;
  for (const LineStep& step : steps)
    variance += step.is_known ? (step.spread + std::pow(step.level - band.level, 2)) / known : 0;
  band.deviation = std::sqrt(variance);
  if (band.deviation <= 1e-7 * std::abs(band.level)) return band;

  std::vector<MeasuredStep> measured = in_common_units(steps, band);
  forget_rims(measured);
  const std::array banding = {take_banding_from(measured, 0), take_banding_from(measured, 1)};
  const std::vector<double> extras = sort_outliers(measured);
  auto [offsets, gains] =
      likeliest_filter(measured, extras, band.level / band.deviation).estimate();
  flatten_spectrum(offsets);
  flatten_spectrum(gains);

  double squares = 0;
  for (size_t i = 0; i < offsets.size(); ++i) {
    const double offset = offsets[i] + banding[0][i];
    band.gains[i] = gains[i] + banding[1][i];
    band.offsets[i] = offset * band.deviation - band.gains[i] * band.level;
    squares += offset * offset + band.gains[i] * band.gains[i];
  }
  band.strength = std::isfinite(squares) ? std::sqrt(squares / known) : 0;
  return band;
}

}  // namespace halotile
