#include "kernels/noise/growth.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace halotile {
namespace {

constexpr int64_t kBins = 8;
constexpr int64_t kFewestInBin = 60;

// A bin holds only noise if its second quarter has at most this much more energy than its first.
constexpr double kLevelRise = 1.22;
constexpr int kFewestLevelBins = 4;
constexpr double kLeastSpan = 1.8;  // The ratio of the line's variances at its two ends.
constexpr double kLargestMiss = 0.2;

struct Bin {
  double brightness = 0;
  double variance = 0;
  double rise = 0;
};

std::vector<Bin> bins_of(const Ranking& ranking, RingRange rings, const Growth& growth) {
  std::vector<Ranking::Entry> entries = ranking.entries(rings);
  const int64_t size = ranking.size() / kBins;
  std::vector<Bin> bins;
  for (int64_t i = 0; i < kBins; ++i) {
    const auto rest = std::span(entries).subspan(i * size);
    std::ranges::nth_element(rest, rest.begin() + size - 1, {},
                             [](const Ranking::Entry& entry) { return entry.block->mean; });
    const auto half = flattest(rest.first(size), 0.5);
    const auto quarter = flattest(half, 0.5);
    Bin& bin = bins.emplace_back();
    for (const Ranking::Entry& entry : quarter) {
      bin.brightness += entry.block->mean / static_cast<double>(quarter.size());
    }
    bin.variance = mean_energy(quarter) * growth.at(bin.brightness);
    bin.rise = mean_energy(half.subspan(quarter.size())) / mean_energy(quarter);
  }
  return bins;
}

struct Line {
  double variance;  // At the growth's brightness.
  Growth growth;
};

// Fits by least squares on the relative errors. A bin with texture in it counts for less.
std::optional<Line> line_through(const std::vector<Bin>& bins, double brightness) {
  double count = 0;
  double x = 0;
  double y = 0;
  double xx = 0;
  double xy = 0;
  for (const Bin& bin : bins) {
    const double weight = std::pow(bin.variance * std::max(bin.rise - 0.95, 0.08), -2);
    const double offset = bin.brightness - brightness;
    count += weight;
    x += weight * offset;
    y += weight * bin.variance;
    xx += weight * offset * offset;
    xy += weight * offset * bin.variance;
  }
  const double slope = (count * xy - x * y) / (count * xx - x * x);
  const double variance = (y - slope * x) / count;
  if (!std::isfinite(slope) || variance <= 0) return std::nullopt;
  return Line{variance, {slope / variance, brightness}};
}

}  // namespace

Growth fit_growth(const NoiseBlocks& blocks, float least_activity, RingRange rings) {
  const Ranking plain(blocks, least_activity, {});
  if (plain.size() < kBins * kFewestInBin) return {};
  // The noise varies within a bin too, which looks like texture until a first line is divided out.
  std::vector<Bin> bins = bins_of(plain, rings, {});
  const double middle = (bins[kBins / 2 - 1].brightness + bins[kBins / 2].brightness) / 2;
  const std::optional<Line> rough = line_through(bins, middle);
  if (!rough) return {};
  bins = bins_of(Ranking(blocks, least_activity, rough->growth), rings, rough->growth);

  std::vector<Bin> level;
  std::ranges::copy_if(bins, std::back_inserter(level),
                       [](const Bin& bin) { return bin.rise < kLevelRise; });
  if (std::ssize(level) < kFewestLevelBins) return {};
  const std::optional<Line> line = line_through(level, middle);
  if (!line) return {};
  const double span =
      line->growth.at(level.back().brightness) / line->growth.at(level.front().brightness);
  const auto misses = std::ranges::count_if(bins, [&](const Bin& bin) {
    const double miss = std::log(bin.variance / (line->variance * line->growth.at(bin.brightness)));
    return miss < -kLargestMiss || (miss > kLargestMiss && bin.rise < kLevelRise);
  });
  const bool is_clear = std::max(span, 1 / span) > kLeastSpan && misses <= std::ssize(level) / 5;
  return is_clear ? line->growth : Growth{};
}

}  // namespace halotile
