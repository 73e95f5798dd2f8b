#include "kernels/noise/bands.h"

#include <Eigen/Cholesky>

#include "kernels/noise/covariance.h"

namespace halotile {
namespace {

constexpr int kMostPredictors = 16;

double range_of(const BandSamples& band) { return std::max(double{band.most} - band.least, 1e-30); }

// Returns the covariance of the checkerboard part of four nearby pixels. Every place counts about
// the same, so that a few strong edges do not decide.
Covariance among_checks(std::span<const BandSamples> all, const std::vector<int>& bands) {
  Covariance covariance(std::ssize(bands));
  Eigen::VectorXd sample(bands.size());
  for_each_place(all[0].patches, sample.size(), 2, [&](const auto& patch, int64_t x, int64_t y) {
    const int64_t right = 1 + covariance.count() % 2;
    const int64_t down = right * patch.first.stride;
    for (int k = 0; k < sample.size(); ++k) {
      const float* at = patch[bands[k]].at(x, y);
      sample[k] = (double{*at} - at[right] - at[down] + at[down + right]) / range_of(all[bands[k]]);
    }
    covariance.add(sample / std::sqrt(sample.norm()));
  });
  return covariance;
}

}  // namespace

std::vector<std::vector<BandWeight>> predictors_of(std::span<const BandSamples> bands) {
  std::vector<std::vector<BandWeight>> predictors(bands.size());
  for (const BandGroup& group : band_groups(static_cast<int>(bands.size()))) {
    const std::vector<int> used = well_covered(bands[0].patches, group.first, group.count);
    const int count = static_cast<int>(used.size());
    if (count < 2) continue;
    const Covariance sums = among_checks(bands, used);
    const int span = std::min(count, kMostPredictors + 1);
    if (sums.count() < int64_t{20} * span) continue;
    const Eigen::MatrixXd covariance = sums.result();
    for (int k = 0; k < count; ++k) {
      std::vector<int> others;
      for (int i = 0, first = std::clamp(k - span / 2, 0, count - span); i < span; ++i) {
        if (first + i != k && covariance(first + i, first + i) > 0) others.push_back(first + i);
      }
      Eigen::MatrixXd among = covariance(others, others);
      among.diagonal() *= 1 + 1e-5;
      const Eigen::VectorXd weights = among.llt().solve(covariance(others, k));
      for (int i = 0; i < weights.size(); ++i) {
        const int other = used[others[i]];
        const double weight = weights[i] * range_of(bands[used[k]]) / range_of(bands[other]);
        predictors[used[k]].push_back({other, static_cast<float>(weight)});
      }
    }
  }
  return predictors;
}

void remove_predictors_noise(std::span<const std::vector<BandWeight>> predictors,
                             std::span<NoiseFit> fits) {
  // With few bands these equations are nearly singular. Scaling the variances a few times solves
  // them as far as they are determined, and keeps them positive.
  std::vector<double> shares(fits.size(), 1);
  const auto variance = [&](size_t band) {
    return shares[band] * std::pow(fits[band].noise.level, 2);
  };
  for (int round = 0; round < 3; ++round) {
    std::vector<double> next = shares;
    for (size_t band = 0; band < fits.size(); ++band) {
      double total = variance(band);
      for (const auto& [other, weight] : predictors[band])
        total += variance(other) * weight * weight;
      if (total > 0) next[band] = variance(band) / total;
    }
    shares = next;
  }
  for (size_t band = 0; band < fits.size(); ++band) {
    fits[band].noise.level *= std::sqrt(shares[band]);
    fits[band].noise.shot *= shares[band];
  }
}

double noise_correlation(std::span<const BandSamples> bands, const NoiseFit& first,
                         std::byte* scratch) {
  const RingRange rings = telling_rings(first.noise.grain);
  const NoiseBlocks blocks = measure_blocks(bands[0], scratch);
  std::vector<Ranking::Entry> entries = Ranking(blocks, first.least_activity, {}).entries(rings);
  if (entries.empty()) return 0;
  Covariance sums(std::ssize(bands));
  std::vector<BlockSpectrum> spectra(bands.size());
  Eigen::VectorXd sample(bands.size());
  for (const Ranking::Entry& entry : flattest(entries, 0.1)) {
    for (size_t k = 0; k < bands.size(); ++k) spectra[k] = spectrum_of(bands[k], *entry.block);
    for (int at = 1; at < kBlockSide * kBlockSide; ++at) {
      const int ring = group_of(at / kBlockSide, at % kBlockSide);
      if (ring < rings.first || ring > rings.last) continue;
      for (int k = 0; k < sample.size(); ++k)
        sample[k] = spectra[k][at / kBlockSide][at % kBlockSide];
      sums.add(sample);
    }
  }
  const Eigen::MatrixXd covariance = sums.result();
  const Eigen::VectorXd scales = covariance.diagonal().cwiseSqrt().cwiseInverse();
  const auto count = static_cast<double>(bands.size());
  const double mean = (scales.dot(covariance * scales) - count) / (count * (count - 1));
  return std::isfinite(mean) ? mean : 0;
}

}  // namespace halotile
