#include "io/read/read_traits.h"

#include <algorithm>
#include <set>

#include "core/bytes.h"
#include "core/machine.h"
#include "io/bucket/range_cache.h"
#include "io/disk/names.h"
#include "io/formats/format.h"
#include "io/gdal/vrt_sources.h"

namespace halotile {
namespace {

ReadTraits traits_at(GDALDatasetH dataset, int nesting);

void add_sources(GDALDatasetH dataset, int nesting, ReadTraits& traits) {
  const Size size = size_of_dataset(dataset);
  std::set<std::string> seen;
  bool seen_remote = false;
  size_t source_bytes = 0;
  int64_t across = 1;
  for (const VrtSource& source : vrt_sources(dataset)) {
    // One remote source represents them all, since opening each would cost a request or two.
    const bool remote = is_remote(source.path);
    if (!seen.insert(source.path).second || (remote && seen_remote)) continue;
    seen_remote = seen_remote || remote;

    const Dataset opened = open_dataset(source.path);
    if (GDALGetRasterCount(opened.get()) == 0) continue;
    const ReadTraits inner = traits_at(opened.get(), nesting + 1);
    const bool scaled =
        source.from.size() != source.to.size() && !source.from.empty() && !source.to.empty();
    const Size shrink = scaled ? Size{ceil_div(source.from.width, source.to.width),
                                      ceil_div(source.from.height, source.to.height)}
                               : Size{1, 1};
    if (seen.size() == 1) traits.block = {1, 1};
    traits.block = {std::max(traits.block.width, ceil_div(inner.block.width, shrink.width)),
                    std::max(traits.block.height, ceil_div(inner.block.height, shrink.height))};
    traits.sequential = traits.sequential || inner.sequential;
    traits.fixed_bytes = std::max(traits.fixed_bytes, inner.fixed_bytes);
    // A resampled source is first read at its own size, with a mask, and at worst as doubles.
    traits.buffered_pixel_bytes =
        std::max(traits.buffered_pixel_bytes,
                 shrink.area() * (inner.buffered_pixel_bytes + (scaled ? 9 : 0)));
    traits.cached_pixel_bytes = std::max(traits.cached_pixel_bytes, inner.cached_pixel_bytes);
    traits.cached_block_bytes = std::max(traits.cached_block_bytes, inner.cached_block_bytes);
    source_bytes = std::max(source_bytes, inner.handle_bytes);
    across = std::max(across, ceil_div(size.width, size_of_dataset(opened.get()).width));
  }
  // A chunk that is not aligned with the sources' blocks can touch blocks of four times its area.
  traits.cached_pixel_bytes *= 4;
  traits.cached_block_bytes *= 4;

  const auto count = static_cast<int64_t>(seen.size());
  const int64_t readers = traits.sequential ? 1 : usable_cores();
  const int64_t at_once = traits.sequential ? across * GDALGetRasterCount(dataset) : 2 * readers;
  traits.open_sources = static_cast<int>(std::min<int64_t>(at_once + 8, 1000));
  traits.fixed_bytes += std::min<int64_t>(traits.open_sources, count * readers) * source_bytes;
  traits.handle_bytes += count * 4_KiB;
  if (traits.sequential) traits.block.width = size.width;
}

ReadTraits traits_at(GDALDatasetH dataset, int nesting) {
  const std::string path = GDALGetDescription(dataset);
  const Format::Reading& format = format_of(driver_of(dataset)).reading;
  const Size size = size_of_dataset(dataset);

  ReadTraits traits{.block = block_of(GDALGetRasterBand(dataset, 1)),
                    .fixed_bytes = access_bytes(path),
                    .cached_pixel_bytes = pixel_bytes(dataset)};
  traits.cached_block_bytes = traits.block.area() * traits.cached_pixel_bytes;
  traits.handle_bytes = 512_KiB + 2 * traits.cached_block_bytes;

  if (format.refers_to_sources) {
    if (nesting >= kMaxVrtNesting) throw_circular_vrt(path);
    add_sources(dataset, nesting, traits);
  } else if (format.add_traits != nullptr) {
    format.add_traits(dataset, traits);
  } else {
    // Text grids and similar formats have no index, so their rows must be read in order. The same
    // holds, below, for a file inside an archive.
    traits.sequential = traits.block == Size{size.width, 1};
  }
  if (is_in_archive(path) && traits.block.width >= size.width) traits.sequential = true;
  return traits;
}

}  // namespace

size_t pixel_bytes(GDALDatasetH dataset) {
  size_t bytes = 0;
  for (int band = 1; band <= GDALGetRasterCount(dataset); ++band) {
    bytes += GDALGetDataTypeSizeBytes(GDALGetRasterDataType(GDALGetRasterBand(dataset, band)));
  }
  return bytes;
}

ReadTraits read_traits(GDALDatasetH dataset) { return traits_at(dataset, 0); }

void decode_at_once(GDALDatasetH dataset, ReadTraits& traits) {
  traits.sequential = true;
  traits.handle_bytes += 3 * size_of_dataset(dataset).area() * pixel_bytes(dataset);
}

size_t access_bytes(const std::string& path) {
  if (is_in_bucket(path)) return RangeCache::kMemory + 16_MiB;
  return (is_remote(path) ? 40_MiB : 0) + (is_in_archive(path) ? 8_MiB : 0);
}

size_t block_table_bytes(const TiffLayout& layout) {
  return layout.grid.count() * layout.block_planes() * 2 * sizeof(BlockExtent);
}

}  // namespace halotile
