#include "kernels/deblur/schedule.h"

#include <cmath>

#include "kernels/network/layers.h"
#include "kernels/network/weights.h"

namespace halotile::deblur::prior {
namespace {

constexpr int kRounds = rounds_for(1) + rounds_for(3);
constexpr int kFilters = 4;
constexpr int kPenaltyNumbers = kRounds * kFilters * 3;
constexpr std::array<int, kRounds + 1> kFirstSteps{0, 3, 5, 6, 9, 11};
static_assert(kPenaltyNumbers + kFirstSteps.back() == kDeblurNumbers);

// The limits on the noise's amplitude, in hundredths of the range. They lie a little beyond the
// faintest and the coarsest noise that the network was trained on.
constexpr double kFaintest = 0.03;
constexpr double kLoudest = 100;

}  // namespace

Schedule::Schedule(const DeblurBand& band, int bands)
    : first_round_(bands == 1 ? 0 : rounds_for(1)) {
  double sum = 1;
  double squares = 1;
  for (int i = 1; i <= 3 && band.grain > 0; ++i) {
    const double tap = std::exp(-i * i / (2 * band.grain * band.grain));
    sum += 2 * tap;
    squares += 2 * tap * tap;
    decay_ += 2 * i * i * tap;
  }
  decay_ /= sum;
  noise_ = std::clamp(100 * band.noise / band.range * sum * sum / squares, kFaintest, kLoudest);
}

float Schedule::unit() const { return static_cast<float>(0.025 * std::pow(noise_, 0.6)); }

Penalty Schedule::penalty(int round, Filter filter) const {
  const int first = 3 * ((first_round_ + round) * kFilters + static_cast<int>(filter));
  const double growth = std::pow(noise_, deblur_number(first + 2));
  return {static_cast<float>(std::exp(deblur_number(first)) * growth),
          static_cast<float>(std::exp(deblur_number(first + 1)) * growth)};
}

std::span<const float> Schedule::fill_steps(int round) const {
  static const auto steps = [] {
    std::array<float, kFirstSteps.back()> all{};
    for (int i = 0; i < kFirstSteps.back(); ++i)
      all[i] = std::exp(deblur_number(kPenaltyNumbers + i));
    return all;
  }();
  round += first_round_;
  return {steps.begin() + kFirstSteps[round], steps.begin() + kFirstSteps[round + 1]};
}

Blunting blunting_of(const Psf& psf) {
  const auto [x, y] = psf.centre();
  return {static_cast<float>(std::max(42.0, 4.3 * psf.width())), static_cast<float>(x),
          static_cast<float>(y)};
}

Rect unknown_around(const Rect& input, Size psf) {
  return Rect{input.x - (psf.width - 1) / 2, input.y - (psf.height - 1) / 2,
              input.width + psf.width - 1, input.height + psf.height - 1}
      .grown(kRim)
      .aligned(unet::kLargestCell);
}

}  // namespace halotile::deblur::prior
