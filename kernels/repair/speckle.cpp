#include "kernels/repair/speckle.h"

#include <cmath>
#include <vector>

#include "kernels/repair/despeckle_kernel.h"

namespace halotile {
namespace {

// The polygamma functions are summed up to this argument, where their series hold.
constexpr double kSeriesStart = 8;

}  // namespace

double log_variance_of(double looks) {
  if (looks < kSeriesStart) return 1 / (looks * looks) + log_variance_of(looks + 1);
  return 1 / looks + 0.5 / std::pow(looks, 2) + 1 / (6 * std::pow(looks, 3));
}

double log_skew_of(double looks) {
  if (looks < kSeriesStart) return -2 / std::pow(looks, 3) + log_skew_of(looks + 1);
  return -1 / std::pow(looks, 2) - 1 / std::pow(looks, 3) - 0.5 / std::pow(looks, 4);
}

double looks_with_log_variance(double variance) {
  double fewer = kFewestLooks / 8;
  double more = kMostLooks;
  for (int step = 0; step < 40; ++step) {
    const double middle = std::sqrt(fewer * more);
    (log_variance_of(middle) > variance ? fewer : more) = middle;
  }
  return more;
}

Speckle::Speckle(double looks) : knee(static_cast<float>(1 + 3 / (looks * looks))) {
  // The logarithm's density, on a grid that runs down from far above its mean.
  constexpr int kPoints = 4000;
  const double spread = std::sqrt(log_variance_of(looks));
  const auto place = [&](int i) { return spread * (8 - 24.0 * i / kPoints); };
  std::vector<double> density(kPoints);
  double total = 0;
  for (int i = 0; i < kPoints; ++i)
    total += density[i] = std::exp(looks * (place(i) - std::expm1(place(i))));

  double above = 0;
  double logs = 0;
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < kPoints; ++i) {
    const double share = density[i] / total;
    const double even = evened(static_cast<float>(place(i)), std::cbrt(knee), std::log(knee));
    if (above < 1e-6) rarity = static_cast<float>(place(i));
    above += share;
    logs += share * place(i);
    sum += share * even;
    squares += share * even * even;
  }
  shortfall = static_cast<float>(-logs);
  offset = static_cast<float>(sum);
  deviation = static_cast<float>(std::sqrt(squares - sum * sum));
}

}  // namespace halotile
