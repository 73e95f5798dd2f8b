#include "kernels/noise/fit.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/noise/growth.h"
#include "kernels/noise/margin.h"

namespace halotile {
namespace {

constexpr int64_t kFewestBlocks = 24;
constexpr int kTop = kRings - 1;

// The smallest non-zero grain that is tried. A narrower Gaussian leaves noise white to within a
// percent.
constexpr double kLeastGrain = 0.3;

// A ring's `rise` is below kCertainRise only if it is nearly all noise. A uniform
// texture, such as grass or gravel, rises by more than kLevelRise.
constexpr double kCertainRise = 1.15;
constexpr double kLevelRise = 1.3;
constexpr double kQuiteLevelRise = 1.1;

constexpr double kLargestFloor = 0.25;  // Above this share of the variance, noise counts as white.
constexpr double kLargestMisfit = 6;
// Gravel has nearly the spectrum of coarse noise, so rings that rise this much must fit closely.
constexpr double kDoubtfulRise = 1.2;
constexpr double kCloseMisfit = 2.5;

// A blur makes any uniform texture look like noise of at least this grain.
constexpr double kBlurLikeGrain = 0.9;
constexpr double kFinerDetail = 1.3;
constexpr double kMostOrientation = 0.085;

struct Ring {
  double energy;      // In the flattest tenth of the blocks, or more of them if they are few.
  double rise;        // How many times more the next two tenths have.
  double early_rise;  // The same within the flattest tenth.
  double whole_rise;  // The same for all blocks.
};
using Rings = std::array<Ring, kRings>;

// Returns the share of the blocks that count as flat: three tenths, or more if they are few.
double flat_share(const Ranking& ranking) {
  return std::clamp(300 / static_cast<double>(ranking.size()), 0.3, 1.0);
}

Rings rings_of(const Ranking& ranking) {
  Rings rings{};
  for (int ring = 0; ring < kRings; ++ring) {
    std::vector<Ranking::Entry> entries = ranking.entries({ring, ring});
    const auto flat = flattest(entries, flat_share(ranking));
    const auto flatter = flattest(flat, 1.0 / 3);
    const auto first = flattest(flatter, 1.0 / 3);
    const double energy = mean_energy(flatter);
    rings[ring] = {energy, mean_energy(flat.subspan(flatter.size())) / energy,
                   mean_energy(flatter.subspan(first.size())) / mean_energy(first),
                   mean_energy(entries) / energy};
  }
  return rings;
}

// Returns the variance of white noise: that of the highest rings, as far down as they agree.
double white_variance(const Rings& rings) {
  double sum = rings[kTop].energy;
  double count = 1;
  for (int ring = kTop - 1; ring > 2 && rings[ring].energy < 1.04 * sum / count; --ring) {
    sum += rings[ring].energy;
    count += 1;
  }
  return sum / count;
}

// Noise of some grain, over a white floor such as rounding leaves.
struct Model {
  double variance = 0;
  double grain = 0;
  double floor = 0;
  double misfit = INFINITY;  // With allowance for texture in the rings that rise.
};

Model model_with(const Rings& rings, const std::array<double, kRings>& profile, double floor) {
  constexpr std::array<double, kRings> kSay{0.3, 0.7, 1, 1, 1, 1};
  // Texture only adds energy, so a ring may lie above the model by more the more it rises.
  const auto slack = [&](int ring, double error) {
    return 0.06 + (error > 0 ? 0.7 * std::max(rings[ring].rise - 1.05, 0.0) : 0);
  };
  Model model{.variance = INFINITY, .floor = floor};
  for (int ring = 1; ring < 4; ++ring) {
    model.variance = std::min(model.variance, rings[ring].energy / profile[ring]);
  }
  for (int round = 0; round < 4; ++round) {
    double pull = 0;
    double stiffness = 0;
    model.misfit = 0;
    for (int ring = 0; ring < kRings; ++ring) {
      const double own = model.variance * profile[ring];
      const double error = std::log(rings[ring].energy / (own + floor));
      const double weight = kSay[ring] / std::pow(slack(ring, error), 2);
      pull += weight * error * own / (own + floor);
      stiffness += weight * std::pow(own / (own + floor), 2);
      model.misfit += weight * error * error;
    }
    model.variance *= std::exp(std::clamp(pull / stiffness, -1.0, 1.0));
  }
  return model;
}

Model best_model(const Rings& rings, std::optional<double> known_grain) {
  using Profiles = std::vector<std::pair<double, std::array<double, kRings>>>;
  static const Profiles kAll = [] {
    Profiles all;
    for (auto i = std::lround(50 * kLeastGrain); i <= std::lround(50 * kMaxGrain); ++i) {
      all.emplace_back(static_cast<double>(i) / 50, ring_profile(static_cast<double>(i) / 50));
    }
    return all;
  }();
  Model best;
  for (const auto& [grain, profile] :
       known_grain ? Profiles{{*known_grain, ring_profile(*known_grain)}} : kAll) {
    for (const double share : {0.0, 0.25, 0.5, 0.75, 0.9, 0.98}) {
      // Fine grain over a floor is hardly different from still finer grain.
      if (share > 0 && grain < 0.6) break;
      Model model = model_with(rings, profile, share * rings[kTop].energy);
      model.grain = grain;
      if (model.misfit < best.misfit) best = model;
    }
  }
  return best;
}

// Returns whether the energy that a coarse model explains is noise, and not the scene's texture.
// It must level off in two adjacent rings where it exceeds white. It must also have the model's
// spectrum, unless it is quite level: resampling gives noise other spectra.
bool is_credible(const Model& model, const Rings& rings, bool is_wary) {
  if (model.floor > kLargestFloor * model.variance) return false;
  const double white = white_variance(rings);
  for (int ring = 1; ring + 1 < kTop; ++ring) {
    const Ring& own = rings[ring];
    const Ring& next = rings[ring + 1];
    const double rise = std::sqrt(own.rise * next.rise);
    const double early_rise = std::sqrt(own.early_rise * next.early_rise);
    if (model.misfit > kLargestMisfit && (is_wary || rise > kQuiteLevelRise)) continue;
    if (model.misfit > kCloseMisfit && rise > kDoubtfulRise) continue;
    // The more the rings rise, the more of their excess over white may be texture.
    const double excess = std::sqrt(own.energy * next.energy) / white;
    if (rise < kLevelRise && excess > 1.2 + 3 * std::max(rise - 1, 0.0)) return true;
    if (early_rise < kLevelRise - 0.05 && excess > 2) return true;
  }
  return false;
}

// Returns whether a coarse model may describe a blurred texture, such as soft ripples or forest. It
// does not if the scene has finer detail than the grain. Otherwise noise must prove itself, by
// being level and having no direction.
bool may_be_blurred_texture(const Model& model, const Rings& rings, const Ranking& ranking,
                            const BandSamples& samples) {
  if (model.grain < kBlurLikeGrain || rings[3].whole_rise > kFinerDetail * rings[1].whole_rise)
    return false;
  if (std::sqrt(rings[1].rise * rings[2].rise) > kDoubtfulRise) return true;
  std::vector<Ranking::Entry> entries = ranking.entries(telling_rings(model.grain));
  std::vector<const NoiseBlock*> blocks;
  for (const Ranking::Entry& entry : flattest(entries, flat_share(ranking) / 3))
    blocks.push_back(entry.block);
  return orientation_of(samples, blocks) > kMostOrientation;
}

NoiseFit judge(const BandSamples& samples, const Ranking& ranking,
               std::optional<double> known_grain, bool is_wary) {
  const Rings rings = rings_of(ranking);
  if (known_grain != 0.0) {
    const Model model = best_model(rings, known_grain);
    if (known_grain || (is_credible(model, rings, is_wary) &&
                        !may_be_blurred_texture(model, rings, ranking, samples))) {
      // Coarse noise reaches a block's neighbours, so the flattest blocks do have a little less.
      const double selection = 1 + 0.1 * std::max(model.grain - 0.8, 0.0);
      return {{selection * std::sqrt(model.variance), model.grain},
              rings[telling_rings(model.grain).first].rise < kCertainRise};
    }
  }
  // If the energy falls all the way to the very flattest blocks, it has no floor, and is texture.
  const double rise = std::sqrt(rings[kTop].rise * rings[kTop - 1].rise);
  const double early_rise = std::sqrt(rings[kTop].early_rise * rings[kTop - 1].early_rise);
  const bool is_white = rings[kTop - 2].energy < 2 * rings[kTop].energy;
  const double share = std::clamp(std::max(2 * (1.85 - rise), 4 * (1.55 - early_rise)), 0.1, 1.0);
  return {{std::sqrt(share * white_variance(rings)), 0},
          is_white && rings[kTop].rise < kCertainRise};
}

// In a map or a drawing, the only blocks that are not constant lie on edges, and resemble noise.
bool is_drawing(const NoiseBlocks& blocks) {
  return 2 * std::ranges::count(
                 blocks.all, true,
                 [](const NoiseBlock& block) { return block.usable && block.is_drawn; }) >
         std::ranges::count(blocks.all, true, &NoiseBlock::usable);
}

std::optional<NoiseFit> fit_above(const BandSamples& samples, const NoiseBlocks& blocks,
                                  float least_activity, std::optional<double> grain, bool is_wary) {
  const Ranking ranking(blocks, least_activity, {});
  if (ranking.size() < kFewestBlocks) return std::nullopt;
  NoiseFit fit = judge(samples, ranking, grain, is_wary);
  const Growth growth = fit_growth(blocks, least_activity, telling_rings(fit.noise.grain));
  if (growth.slope != 0) {
    NoiseFit growing = judge(samples, Ranking(blocks, least_activity, growth), grain, true);
    growing.noise.shot = growth.slope * growing.noise.level * growing.noise.level;
    growing.noise.brightness = growth.brightness;
    // Texture grows with brightness too.
    if (growing.is_certain) fit = growing;
  }
  fit.least_activity = least_activity;
  return fit;
}

}  // namespace

double level_between_holes(const BandSamples& samples) {
  constexpr double kMedianOfNormal = 0.6745;
  constexpr int64_t kMostSizes = 60'000;
  std::vector<float> sizes;
  for (const auto& patch : samples.patches) {
    const Plane<const float> f = patch[samples.band];
    const int64_t step = 1 + f.rect.area() * std::ssize(samples.patches) / kMostSizes;
    const int64_t cells = (f.rect.width - 1) * (f.rect.height - 1);
    for (int64_t i = 0; i < cells; i += step) {
      const float* a = f.data + i / (f.rect.width - 1) * f.stride + i % (f.rect.width - 1);
      const float size = std::abs((a[0] - a[1]) - (a[f.stride] - a[f.stride + 1])) / 2;
      if (std::isfinite(size)) sizes.push_back(size);
    }
  }
  if (sizes.empty()) return 0;
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  return *median / kMedianOfNormal;
}

std::array<double, kRings> ring_profile(double grain) {
  const std::array<double, kBlockSide> along = noise_profile(grain);
  std::array<double, kRings> sums{};
  std::array<double, kRings> counts{};
  for (int i = 1; i < kBlockSide; ++i) {
    for (int j = 1; j < kBlockSide; ++j) {
      sums[group_of(i, j)] += along[i] * along[j];
      counts[group_of(i, j)] += 1;
    }
  }
  for (int ring = 0; ring < kRings; ++ring) sums[ring] /= counts[ring];
  return sums;
}

NoiseFit fit_noise(const FitNoise& task) {
  const NoiseBlocks blocks = measure_blocks(task.samples, task.scratch);
  std::optional<NoiseFit> fit;
  if (const std::optional<Margin> margin = find_margin(task.samples, blocks)) {
    // Smooth blocks that are no frame may be the sky over a lawn, or a lake in a forest.
    fit = fit_above(task.samples, blocks, margin->activity, task.grain, !margin->is_frame);
    if (fit && !margin->is_frame && !fit->is_certain) fit.reset();
  }
  if (!fit) fit = fit_above(task.samples, blocks, 0, task.grain, false);
  if (!fit) return {{level_between_holes(task.samples), task.grain.value_or(0)}};
  if (!fit->is_certain && is_drawing(blocks)) return {};
  const double unit = task.samples.unit();
  fit->noise.level *= unit;
  fit->noise.shot *= unit;
  fit->noise.brightness *= unit;
  return *fit;
}

}  // namespace halotile
