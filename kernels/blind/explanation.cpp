#include "kernels/blind/explanation.h"

#include <Eigen/Cholesky>
#include <numeric>

namespace halotile {
namespace {

// The frequencies that count, in radians per pixel. Lower ones hold the scene's shading.
constexpr double kLowest = 0.06;
constexpr double kHighest = 2.8;
// Each ring of frequencies above this one has the same weight.
constexpr double kFirstFullRing = 0.3;
constexpr int kHarmonics = 6;  // Of a(direction).
constexpr double kFirmly = 1e6;
constexpr double kMostOfGain = 0.9;
constexpr double kNarrowestBand = 0.15;
constexpr double kStep = 2 * std::numbers::pi / kSpectrumSide;

// Neighbouring frequencies, pooled.
struct Cell {
  double count = 0;
  Frequency w{};
  double power = 0;
  double noise = 0;
  double gain = 0;
};

class Model {
 public:
  Model(const std::vector<Cell>& cells, bool has_directions)
      : terms_(cells.size(), has_directions ? kRoundTerms + 2 + 2 * kHarmonics : kRoundTerms),
        power_(cells.size()),
        noise_(cells.size()),
        weights_(cells.size()) {
    double noise = 0;
    for (int64_t i = 0; i < std::ssize(cells); ++i) {
      const auto [x, y] = cells[i].w;
      const double length = cells[i].w.length();
      terms_.row(i).head<kRoundTerms>() << 1, length * length, 1, std::log(length), length * length,
          std::log(cells[i].gain);
      power_[i] = cells[i].power;
      noise_[i] = 4 - 2 * std::cos(x) - 2 * std::cos(y);
      noise += cells[i].noise;
      weights_[i] = (has_directions ? 1 : length) / std::max(length, kFirstFullRing);
      if (!has_directions) continue;
      terms_.row(i).segment<2>(kRoundTerms) << x * x - y * y, 2 * x * y;
      for (int k = 1; k <= kHarmonics; ++k) {
        const double angle = 2 * k * std::atan2(y, x);
        terms_.row(i).segment<2>(kRoundTerms + 2 * k) << std::cos(angle), std::sin(angle);
      }
    }
    noise_ *= noise / noise_.sum() + 1e-30;
    weights_ /= weights_.sum();
    power_ += 1e-3 * noise_;
  }

  struct Fit {
    Eigen::VectorXd factors;
    Eigen::ArrayXd signal;   // The scene's share of the model.
    Eigen::ArrayXd excess;   // r - 1
    Eigen::ArrayXd misfits;  // Each cell's share.
    double misfit;

    double depth() const { return factors[kDepth]; }
  };

  // The fit has false minima, in which the scene's terms model the noise. So it starts from both a
  // sharp scene and a soft one.
  Fit fit() const { return std::ranges::min({fit_from(0), fit_from(4)}, {}, &Fit::misfit); }

 private:
  // The logarithm of the noise takes the terms before kLevel, and that of the scene the others.
  enum : std::uint8_t { kLevel = 2, kSlope, kSoftness, kDepth, kRoundTerms };

  // Damped Fisher scoring.
  Fit fit_from(double variance) const {
    const Eigen::ArrayXd is_low =
        (terms_.col(kSlope).array() < std::log(kFirstFullRing)).cast<double>();
    Eigen::VectorXd start = Eigen::VectorXd::Zero(terms_.cols());
    start[kLevel] =
        std::log((is_low * power_).sum() / (is_low * terms_.col(kDepth).array().exp()).sum());
    start[kSoftness] = -variance;
    start[kDepth] = 1;
    Fit best = fit_at(start);
    double damping = 1e-4;
    for (int round = 0; round < 25; ++round) {
      Eigen::MatrixXd slopes = terms_;
      slopes.leftCols<kLevel>().array().colwise() *= weights_.sqrt() * (1 - best.signal);
      slopes.rightCols(terms_.cols() - kLevel).array().colwise() *= weights_.sqrt() * best.signal;
      Eigen::MatrixXd normal = slopes.transpose() * slopes;
      normal.diagonal().array() += damping;
      Eigen::VectorXd pull = slopes.transpose() * (weights_.sqrt() * best.excess).matrix();
      Eigen::VectorXd factors = best.factors + normal.llt().solve(pull);
      if (const double depth = std::clamp(factors[kDepth], kLeastDepth, 1.0);
          depth != factors[kDepth]) {
        normal(kDepth, kDepth) += kFirmly;
        pull[kDepth] += kFirmly * (depth - best.depth());
        factors = best.factors + normal.llt().solve(pull);
      }
      Fit next = fit_at(factors);
      const double gain = best.misfit - next.misfit;
      damping = gain > 0 ? damping / 3 : 10 * damping + 1e-3;
      if (gain > 0) best = std::move(next);
      if (gain > 0 && gain < 2e-4 * best.misfit) break;
    }
    return best;
  }

  Fit fit_at(const Eigen::VectorXd& factors) const {
    const auto level = [&](int64_t first, int64_t count) -> Eigen::ArrayXd {
      const Eigen::VectorXd sum = terms_.middleCols(first, count) * factors.segment(first, count);
      return sum.array().max(-100).min(100).exp();
    };
    const Eigen::ArrayXd scene = level(kLevel, terms_.cols() - kLevel);
    const Eigen::ArrayXd total = scene + noise_ * level(0, kLevel);
    const Eigen::ArrayXd ratio = power_ / total;
    const Eigen::ArrayXd misfits = weights_ * (ratio - ratio.log() - 1);
    return {factors, scene / total, ratio - 1, misfits, misfits.sum()};
  }

  Eigen::MatrixXd terms_;
  Eigen::ArrayXd power_;
  Eigen::ArrayXd noise_;
  Eigen::ArrayXd weights_;
};

void keep_those_that_count(std::vector<Cell>& cells) {
  std::erase_if(cells, [](const Cell& cell) {
    return cell.w.length() < kLowest || cell.w.length() > kHighest;
  });
}

// Pools squares of 2 x 2 frequencies, which the windows have made alike.
std::vector<Cell> cells_of(const Spectrum& spectrum, const Power& gains) {
  constexpr int64_t kColumns = kSpectrumSide / 4 + 1;
  std::vector<Cell> cells(kColumns * kSpectrumSide / 2);
  for_each_frequency([&](int64_t index, Frequency w) {
    Cell& cell = cells[index / kPowerSize.width / 2 * kColumns + index % kPowerSize.width / 2];
    cell.count += 1;
    cell.w = {cell.w.x + (w.x - cell.w.x) / cell.count, cell.w.y + (w.y - cell.w.y) / cell.count};
    cell.power += (spectrum.power[index] - cell.power) / cell.count;
    cell.noise += (spectrum.noise[index] - cell.noise) / cell.count;
    cell.gain += (gains[index] - cell.gain) / cell.count;
  });
  keep_those_that_count(cells);
  return cells;
}

// Returns the squared spectrum of a disk, smeared as the windows and a ring's width smear it.
double disk_gain(double radius, double frequency, double smear) {
  double sum = 0;
  double weight = 0;
  for (int i = -4; i <= 4; ++i) {
    const double phase = radius * std::max(frequency + 0.6 * i * smear, 1e-6);
    const double share = std::exp(-0.18 * i * i);
    sum += share * std::pow(2 * j1(phase) / phase, 2);
    weight += share;
  }
  return sum / weight;
}

}  // namespace

Misfit misfit_of(const Spectrum& spectrum, const Psf& psf) {
  const std::vector<Cell> cells = cells_of(spectrum, spectrum.gains_of(psf));
  const Model::Fit fit = Model(cells, true).fit();
  Misfit misfit{.depth = fit.depth()};
  for (int64_t i = 0; i < std::ssize(cells); ++i) {
    const auto ring = static_cast<size_t>(cells[i].w.length() / kHighest * misfit.rings.size());
    misfit.rings.at(std::min(ring, misfit.rings.size() - 1)) += fit.misfits[i];
  }
  return misfit;
}

Evidence evidence_of(const Misfit& with_psf, const Misfit& without) {
  auto gains = without.rings;
  std::ranges::transform(gains, with_psf.rings, gains.begin(), std::minus());
  std::partial_sum(gains.begin(), gains.end(), gains.begin());
  const double gain = gains.back();
  const auto last =
      std::ranges::find_if(gains, [&](double sum) { return sum >= kMostOfGain * gain; });
  const double band = static_cast<double>(last - gains.begin() + 1) / gains.size();
  return {gain, gain / std::max(band, kNarrowestBand), with_psf.depth};
}

double fit_disk(const Spectrum& spectrum, const InParallel& in_parallel) {
  // A mean of logarithms is not ruled by the directions of the scene's strongest edges.
  std::vector<Cell> rings(kSpectrumSide);
  for_each_frequency([&](int64_t index, Frequency w) {
    Cell& ring = rings[std::lround(w.length() / kStep)];
    ring.count += 1;
    ring.w.x += (w.length() - ring.w.x) / ring.count;
    ring.power += (std::log(spectrum.power[index] + 1e-30) - ring.power) / ring.count;
    ring.noise += (spectrum.noise[index] - ring.noise) / ring.count;
  });
  keep_those_that_count(rings);
  for (Cell& ring : rings) ring.power = std::exp(ring.power);

  const auto side =
      static_cast<double>(std::min(spectrum.largest_window.width, spectrum.largest_window.height));
  const double smear = kStep * std::sqrt(std::pow(kSpectrumSide / side, 2) / 3 + 1.0 / 12);
  const auto best_between = [&](double from, double to, int steps) {
    std::vector<std::pair<double, double>> tried(steps + 1);  // Each misfit, and its radius.
    in_parallel(tried.size(), [&](size_t step, std::byte* /*scratch*/) {
      const double radius = from * std::pow(to / from, static_cast<double>(step) / steps);
      std::vector<Cell> own = rings;
      for (Cell& ring : own) ring.gain = disk_gain(radius, ring.w.x, smear);
      tried[step] = {std::fmin(Model(own, false).fit().misfit, INFINITY), radius};
    });
    return std::ranges::min(tried).second;
  };
  const double rough = best_between(kSmallestDisk, kLargestDisk, 150);
  return best_between(rough / 1.02, rough * 1.02, 12);
}

}  // namespace halotile
