#include "src/job/options.h"

#include "core/error.h"

namespace halotile {
namespace {

template <typename T>
void check_range(const char* name, const std::optional<T>& value, int64_t lowest, int64_t highest) {
  if (value && (*value < lowest || *value > highest)) {
    throw UsageError("{} {}: give a whole number from {} to {}", name, *value, lowest, highest);
  }
}

}  // namespace

void Options::validate() const {
  if (input.mask.empty() && !(input.mask_bits.empty() && input.mask_classes.empty()))
    throw UsageError("--mask-{}: it needs --mask", input.mask_bits.empty() ? "classes" : "bits");
  constexpr int64_t kMaxHalo = 1'000'000;
  check_range("--threads", threads, 1, kMaxThreads);
  check_range("--tile", tile, kSmallestTile, kMaxSide);
  check_range("--halo", halo, 0, kMaxHalo);
  check_range("--page", input.page, 1, INT32_MAX);
  check_range("--quality", output.quality, 1, 100);
  if (output.depth && *output.depth != 8 && *output.depth != 16)
    throw UsageError("--depth {}: give 8 or 16", *output.depth);
  if (output.depth && output.type)
    throw UsageError("--depth rescales the values and --type keeps them; give only one");
  if (std::ssize(input.bands) > kMaxBands) {
    throw UsageError("--bands: that is {} bands, and the limit is {}", input.bands.size(),
                     kMaxBands);
  }
  std::error_code error;
  if (!scratch.empty() && !std::filesystem::is_directory(scratch, error)) {
    throw UsageError("--scratch {}: there is no such folder", scratch);
  }
}

}  // namespace halotile
