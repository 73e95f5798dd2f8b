#include "kernels/noise/components.h"

#include <Eigen/Eigenvalues>

#include "kernels/noise/covariance.h"

namespace halotile {
namespace {

constexpr int64_t kMostComponents = 16;
constexpr double kGrainTolerance = 0.25;

// Returns the bands of a group whose noises are alike enough to be mixed.
std::vector<int> mixable(std::span<const Planes<const float>> patches, std::span<const Noise> noise,
                         const BandGroup& group) {
  std::vector<int> bands = well_covered(patches, group.first, group.count);
  std::erase_if(bands, [&](int band) { return least_level(noise[band]) == 0; });
  if (bands.empty()) return bands;
  std::vector<double> grains;
  grains.reserve(bands.size());
  for (const int band : bands) grains.push_back(noise[band].grain);
  std::ranges::sort(grains);
  const double median = grains[(grains.size() - 1) / 2];
  std::erase_if(bands,
                [&](int band) { return std::abs(noise[band].grain - median) > kGrainTolerance; });
  return bands;
}

// Returns the covariance of the differences between nearby pixels, in units of the noise's.
Covariance among_details(std::span<const Planes<const float>> patches, std::span<const Noise> noise,
                         const std::vector<int>& bands) {
  constexpr int64_t kApart = 3;
  Covariance covariance(std::ssize(bands));
  Eigen::VectorXd sample(bands.size());
  for_each_place(patches, sample.size(), kApart, [&](const auto& patch, int64_t x, int64_t y) {
    const int64_t offset = covariance.count() % 2 == 0 ? kApart : kApart * patch.first.stride;
    for (int k = 0; k < sample.size(); ++k) {
      const float* at = patch[bands[k]].at(x, y);
      const double other = at[offset];
      sample[k] = (*at - other) / (std::sqrt(2) * level_at(noise[bands[k]], (*at + other) / 2));
    }
    covariance.add(sample);
  });
  return covariance;
}

// Mixing unrelated pictures would only make each harder to denoise.
std::vector<int> related_in(const Eigen::MatrixXd& covariance) {
  const Eigen::VectorXd scales = covariance.diagonal().cwiseSqrt().cwiseInverse();
  Eigen::MatrixXd correlation = scales.asDiagonal() * covariance * scales.asDiagonal();
  correlation.diagonal().setZero();
  const double least = std::min(0.15, 0.6 / std::sqrt(scales.size()));
  std::vector<int> related;
  for (int k = 0; k < scales.size(); ++k) {
    if ((correlation.col(k).array().abs() > least).any()) related.push_back(k);
  }
  return related;
}

}  // namespace

std::vector<std::vector<double>> principal_components(std::span<const Planes<const float>> patches,
                                                      std::span<const Noise> noise) {
  std::vector<std::vector<double>> components;
  for (const BandGroup& group : band_groups(static_cast<int>(noise.size()))) {
    const std::vector<int> bands = mixable(patches, noise, group);
    if (bands.size() < 2) continue;
    const Covariance sums = among_details(patches, noise, bands);
    const double crowding = static_cast<double>(bands.size()) / static_cast<double>(sums.count());
    if (crowding > 0.5) continue;
    const Eigen::MatrixXd covariance = sums.result();
    const std::vector<int> related = related_in(covariance);
    if (related.empty()) continue;

    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(covariance(related, related));
    // Noise alone gives eigenvalues up to this (Marchenko and Pastur).
    const double by_chance = std::pow(1 + std::sqrt(crowding), 2);
    const int64_t last = std::ssize(related) - 1;
    for (int64_t rank = 0; rank < std::min(last, kMostComponents); ++rank) {
      if (rank > 0 && solver.eigenvalues()[last - rank] < 1.1 * by_chance) break;
      if (rank == std::ssize(components)) components.emplace_back(noise.size());
      const Eigen::VectorXd mixture = solver.eigenvectors().col(last - rank);
      const double sign = mixture.sum() < 0 ? -1 : 1;
      for (int k = 0; k <= last; ++k) components[rank][bands[related[k]]] = sign * mixture[k];
    }
  }
  return components;
}

}  // namespace halotile
