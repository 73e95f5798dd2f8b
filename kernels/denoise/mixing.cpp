#include "kernels/denoise/mixing.h"

#include <Eigen/Core>

namespace halotile {
namespace {

// `basis` has a column for each component. This is Householder's QR factorisation.
BandMix mix_of(std::vector<int> bands, double grain, Eigen::MatrixXd basis, double correlation) {
  const Eigen::Index count = basis.rows();
  std::vector<float> mirrors;
  Eigen::VectorXd signs = Eigen::VectorXd::Ones(count);
  Eigen::VectorXd shared = signs;  // What a noise that all bands share becomes.
  for (Eigen::Index k = 0; k < std::min(basis.cols(), count - 1); ++k) {
    Eigen::VectorXd mirror = basis.col(k);
    mirror.head(k).setZero();
    if (mirror[k] >= 0) signs[k] = -1;
    mirror = mirror.stableNormalized();
    mirror[k] -= signs[k];
    mirror = std::sqrt(2) * mirror.normalized();
    basis -= mirror * (mirror.transpose() * basis).eval();
    shared -= mirror * mirror.dot(shared);
    mirrors.insert(mirrors.end(), mirror.begin(), mirror.end());
  }
  BandMix mix{std::move(bands), grain, static_cast<int>(std::ssize(mirrors) / count)};
  mix.mirrors = Constant(std::move(mirrors));
  for (Eigen::Index k = 0; k < count; ++k) {
    const double variance = 1 - correlation + correlation * shared[k] * shared[k];
    mix.levels.push_back(static_cast<float>(signs[k] * std::sqrt(std::max(variance, 1e-3))));
  }
  return mix;
}

}  // namespace

std::vector<BandMix> band_mixes(std::span<const Noise> noise,
                                const std::vector<std::vector<double>>& components,
                                double correlation) {
  std::vector<BandMix> mixes;
  for (const BandGroup& group : band_groups(static_cast<int>(noise.size()))) {
    std::vector<int> joined;
    double grains = 0;
    for (int band = group.first; band < group.first + group.count; ++band) {
      if (least_level(noise[band]) == 0) continue;
      if (std::ranges::all_of(components, [&](const auto& row) { return row[band] == 0; })) {
        mixes.push_back({.bands = {band}, .grain = noise[band].grain, .levels = {1}});
        continue;
      }
      joined.push_back(band);
      grains += noise[band].grain;
    }
    if (joined.empty()) continue;
    Eigen::MatrixXd basis(joined.size(), components.size());
    for (int k = 0; k < basis.cols(); ++k) {
      for (int i = 0; i < basis.rows(); ++i) basis(i, k) = components[k][joined[i]];
    }
    mixes.push_back(
        mix_of(joined, grains / static_cast<double>(joined.size()), basis, correlation));
  }
  return mixes;
}

int largest_mix(std::span<const BandMix> mixes) {
  size_t largest = 0;
  for (const BandMix& mix : mixes) largest = std::max(largest, mix.bands.size());
  return static_cast<int>(largest);
}

}  // namespace halotile
