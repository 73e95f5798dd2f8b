#include "src/survey/examine.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "io/disk/names.h"
#include "kernels/convert/digits.h"
#include "kernels/convert/pixel_codec.h"
#include "tiling/plan.h"

namespace halotile {
namespace {

constexpr int64_t kShareOfPatches = 4;  // examine() reads a quarter as many patches as a survey.
constexpr int64_t kValuesInPatch = 512;

struct BandSample {
  int64_t valid = 0;
  // A subsample of the valid values. Zeros are left out, since they may be a border of undeclared
  // nodata.
  std::vector<PixelValue> values;
};

void add_tile(const StoredTile& tile, bool with_values, std::vector<BandSample>& bands) {
  const Encoding& encoding = *tile.encoding;
  const int64_t area = tile.rect.area();
  visit_type(encoding.type, [&]<typename T>(T) {
    for (int band = 0; band < encoding.bands(); ++band) {
      const auto codec = PixelCodec<T>::of_band(encoding, band);
      const T* values = tile.values().plane<T>(encoding.plane_of(band)).data;
      const T* alpha = tile.values().plane<T>(encoding.alpha.value_or(0)).data;
      const auto* mask = tile.masks().plane<std::uint8_t>(encoding.masks > 1 ? band : 0).data;
      const auto is_shown = [&](int64_t i) {
        return codec.is_data(values[i]) && (encoding.masks == 0 || mask[i] != 0) &&
               (!encoding.alpha || alpha[i] > 0);
      };
      int64_t valid = 0;
      for (int64_t i = 0; i < area; ++i) valid += is_shown(i) ? 1 : 0;
      bands[band].valid += valid;
      const int64_t step = ceil_div(valid, kValuesInPatch) | 1;
      for (int64_t i = 0, seen = 0; with_values && i < area; ++i) {
        if (is_shown(i) && seen++ % step == 0 && values[i] != 0)
          bands[band].values.push_back(values[i]);
      }
    }
  });
}

// Sorts `values` and returns the band's origin. The origin is the middle of the values if they lie
// so far from zero that subtracting it saves significant digits, and otherwise zero.
double origin_for(std::vector<PixelValue>& values, PixelType type) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  const PixelValue low = values[values.size() / 200];
  const PixelValue high = values[values.size() - 1 - values.size() / 200];
  const PixelValue middle = low / 2 + high / 2;
  const PixelValue span = high - low;
  if (std::abs(middle) <= (std::abs(middle) > kFinelyHeld ? span / 2 : 64 * span)) return 0;
  // Prefer an origin that float32 holds exactly, since a pixel of zero then survives the round
  // trip.
  const PixelValue coarse = nearest_value(PixelType::float32, middle);
  const PixelValue chosen =
      std::abs(coarse - middle) <= std::max(span / 16, std::min(64 * span, 1024.0L)) ? coarse
                                                                                     : middle;
  // The origin must be exact both as a double and in the pixel type.
  const auto origin = static_cast<double>(nearest_value(type, chosen));
  return as_stored(type, origin) ? origin : std::nextafter(origin, 0.0);
}

void check_smallest(const std::vector<PixelValue>& sorted, int band) {
  if (sorted.empty() || std::max(-sorted.front(), sorted.back()) > 1e-30L) return;
  throw PrecisionError("the values of band {} are too small for float32, in which the work is done",
                       band + 1);
}

// Records the bands that have under half as many valid pixels as the fullest band. A merged pixel
// is valid only if it is valid in every band, so merging these bands would leave too few.
void find_sparse_bands(const std::vector<BandSample>& bands, Input& input) {
  const int64_t most = std::ranges::max(bands, {}, &BandSample::valid).valid;
  std::vector<int> numbers;
  for (int band = 0; band < std::ssize(bands); ++band) {
    if (2 * bands[band].valid >= most) continue;
    input.sparse_bands.push_back(band);
    numbers.push_back(input.layers.encoding.plane_of(band) + 1);
  }
  if (numbers.empty()) return;
  add_warning(input.notes, "sparse-bands",
              "{} has few valid pixels or none in band{} {}, which {} left out", input.path,
              numbers.size() > 1 ? "s" : "", fmt::join(numbers, ", "),
              numbers.size() > 1 ? "are" : "is");
}

bool any_stage(const std::vector<Chain>& chains, bool (Stage::*trait)() const) {
  return std::ranges::any_of(chains, [&](const Chain& chain) {
    return std::ranges::any_of(chain.links,
                               [&](const Link& link) { return (*link.stage.*trait)(); });
  });
}

}  // namespace

void visit_samples(const Input& input, const Sampler& sampler, const Survey::Means& means,
                   const std::function<void(const StoredTile&)>& visit) try {
  int threads = means.threads;
  while (threads > 1 && sampler.memory(threads) + threads * kThreadBytes > means.memory) --threads;
  if (means.reserve) means.reserve(sampler.memory(threads), sampler.gdal_cache(threads));
  sampler.visit_stored(threads, means.control, visit);
} catch (const DamageError&) {
  // A server may answer again later, and the job would then run on what was missed here.
  if (std::ranges::any_of(input.files, is_remote)) throw;
}

bool examine(Input& input, const std::vector<Chain>& chains, const Survey::Means& means) {
  if (std::exchange(input.examined, true)) return false;
  Encoding& encoding = input.layers.encoding;
  const bool wants_origins = exceeds_float32(encoding.type) && !encoding.premultiplied &&
                             !any_stage(chains, &Stage::needs_true_values);
  const bool bands_may_differ =
      encoding.has_nodata() || encoding.masks > 1 || is_float(encoding.type);
  const bool wants_sparse = bands_may_differ && encoding.bands() > 1 &&
                            any_stage(chains, &Stage::merges_bands) &&
                            chains.front().input.items.empty();
  if (!wants_origins && !wants_sparse) return false;

  std::vector<BandSample> bands(encoding.bands());
  const Sampler sampler(input.layers, {chains.front().input, {}}, kShareOfPatches);
  visit_samples(input, sampler, means,
                [&](const StoredTile& tile) { add_tile(tile, wants_origins, bands); });
  if (wants_sparse) find_sparse_bands(bands, input);
  std::vector<double> origins;
  bool is_coarse = false;
  for (int band = 0; wants_origins && band < encoding.bands(); ++band) {
    std::vector<PixelValue>& values = bands[band].values;
    const double origin = origins.emplace_back(origin_for(values, encoding.type));
    if (means.control.keeps_digits) check_smallest(values, band);
    is_coarse = is_coarse || (!values.empty() && std::max(origin - values.front(),
                                                          values.back() - origin) > kFinelyHeld);
  }
  if (std::ranges::count(origins, 0.0) < std::ssize(origins)) encoding.origins = origins;
  // The pass checks every tile for lost digits. Checking the samples here refuses most such jobs
  // before any work is done.
  if (is_coarse && means.control.keeps_digits) {
    visit_samples(input, Sampler(input.layers, {chains.front().input, {}}, kShareOfPatches), means,
                  check_digits);
  }
  return !encoding.origins.empty() || !input.sparse_bands.empty();
}

}  // namespace halotile
