#include "src/preview/overview.h"

#include <tbb/parallel_for.h>

#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/pool.h"
#include "io/gdal/gdal_process.h"
#include "io/gdal/reduced_copy.h"
#include "src/job/resources.h"
#include "src/preview/unpacked.h"
#include "tiling/engine.h"
#include "tiling/source.h"

namespace halotile {
namespace {

constexpr int64_t kThumbnailSide = 220;
constexpr size_t kMostDecoded = 256_MiB;  // Takes a third of a second to decode on two cores.

// Returns the positions of `count` samples along `length` pixels from `first`. If only `affordable`
// cells can be read, the samples are moved into that many cells, each of which represents its
// neighbours.
std::vector<int64_t> places_along(int64_t first, int64_t length, int64_t cell, int64_t affordable,
                                  int64_t count) {
  const int64_t cells = ceil_div(length, cell);
  std::vector<int64_t> places(count);
  for (int64_t i = 0; i < count; ++i) {
    places[i] = first + (2 * i + 1) * length / (2 * count);
    if (affordable >= std::min(cells, count)) continue;
    const int64_t start = (2 * (i * affordable / count) + 1) * cells / (2 * affordable) * cell;
    places[i] = first + start + i * affordable % count * std::min(cell, length - start) / count;
  }
  return places;
}

size_t bytes_for_thread(const ChunkLayout& layout) {
  return layout.chunk_bytes() + layout.thread_bytes + layout.gdal_cache_bytes + kThreadBytes;
}

// How many samples a copy takes. Each of its pixels is the mean of `factor` x `factor`
// samples.
struct Sampling {
  static bool has_few_bands(const Input& input) {
    return input.layers.encoding.bytes({1, 1}) <= 16;
  }

  Sampling(const Input& input, const Rect& part, int64_t step)
      : region(part),
        factor(has_few_bands(input) ? 2 : 1),
        count{factor * ceil_div(part.width, step), factor * ceil_div(part.height, step)} {}

  // For a thumbnail.
  explicit Sampling(const Input& input) : region(Rect::of(input.size)) {
    const int64_t longest = std::max({input.size.width, input.size.height, kThumbnailSide});
    if (has_few_bands(input)) factor = std::clamp<int64_t>(longest / kThumbnailSide, 1, 3);
    const auto scaled = [&](int64_t side) {
      return factor * std::max(side * kThumbnailSide / longest, std::min<int64_t>(side, 16));
    };
    count = {scaled(input.size.width), scaled(input.size.height)};
  }

  Rect region;
  int64_t factor = 1;
  Size count;
};

// Samples an image at the intersections of selected columns and rows.
class Lattice {
 public:
  Lattice(const Input& input, const Rect& region, Size count) : input_(input) {
    const ChunkLayout layout = input.layers.readers[0]->layout();
    const Grid grid{region, layout.grid.cell};
    int64_t across = grid.columns();
    int64_t down = grid.rows();
    if (!layout.sequential) {  // A sequential file is decoded from the top anyway.
      const auto chunks =
          static_cast<int64_t>(std::max<size_t>(kMostDecoded / layout.chunk_bytes(), 4));
      const double side =
          std::sqrt(std::min(1.0, static_cast<double>(chunks) / static_cast<double>(grid.count())));
      across = std::clamp<int64_t>(std::lround(side * static_cast<double>(across)), 1,
                                   std::min(chunks, count.width));
      down = std::clamp<int64_t>(chunks / across, 1, std::min(down, count.height));
      across = std::min({grid.columns(), chunks / down, count.width});
    }
    columns_ = places_along(region.x, region.width, grid.cell.width, across, count.width);
    rows_ = places_along(region.y, region.height, grid.cell.height, down, count.height);
    const bool thinned = across < std::min(grid.columns(), count.width) ||
                         down < std::min(grid.rows(), count.height);
    if (thinned) share_ = static_cast<double>(across * down) / static_cast<double>(grid.count());
  }

  double share() const { return share_; }

  MemoryImage take(Session& session) const {
    MemoryImage taken(input_.layers.encoding, {0, 0, std::ssize(columns_), std::ssize(rows_)});
    const StoredTile tile = taken.tile();
    std::memset(tile.masks().data, 255, tile.masks().bytes());
    for (size_t layer = 0; layer < input_.layers.readers.size(); ++layer) {
      ChunkReader& reader = *input_.layers.readers[layer];
      const ChunkLayout layout = reader.layout();
      RawPlanes picked{nullptr, tile.rect, layout.type, layout.planes};
      const HostBuffer buffer(picked.bytes());
      picked.data = buffer.data();
      pick(reader, picked, session);
      copy_chunk(picked, layer, tile);
    }
    return taken;
  }

 private:
  // Returns the range of indices of the `places` that lie in [first, end).
  static std::pair<int64_t, int64_t> within(const std::vector<int64_t>& places, int64_t first,
                                            int64_t end) {
    return {std::ranges::lower_bound(places, first) - places.begin(),
            std::ranges::lower_bound(places, end) - places.begin()};
  }

  static std::vector<int64_t> cells_at(std::vector<int64_t> places, int64_t cell) {
    for (int64_t& place : places) place /= cell;
    places.erase(std::unique(places.begin(), places.end()), places.end());
    return places;
  }

  void pick(ChunkReader& reader, const RawPlanes& picked, Session& session) const {
    const ChunkLayout layout = reader.layout();
    const Options& options = session.options();
    const size_t each = bytes_for_thread(layout);
    const size_t fixed = layout.fixed_bytes + kGdalCacheBytes + 2 * picked.bytes();
    session.check_memory(fixed + each, input_.path);
    const auto threads = static_cast<int>(std::min<size_t>(
        layout.sequential ? 1 : session.threads(), (session.memory_share() - fixed) / each));
    GdalCacheClaim cache(options.owns_process);
    cache.set(kGdalCacheBytes + threads * layout.gdal_cache_bytes);

    const std::vector<int64_t> across = cells_at(columns_, layout.grid.cell.width);
    const std::vector<int64_t> down = cells_at(rows_, layout.grid.cell.height);
    Pool<HostBuffer> buffers([&] { return std::make_unique<HostBuffer>(layout.chunk_bytes()); });
    const auto visit = [&](size_t index) {
      throw_if_stopped(options.stop);
      const auto buffer = buffers.borrow();
      const Rect rect = layout.grid.at(across[index % across.size()], down[index / across.size()]);
      const RawPlanes chunk{buffer->data(), rect, layout.type, layout.planes};
      reader.read(chunk);
      const auto [left, right] = within(columns_, rect.x, rect.right());
      const auto [top, bottom] = within(rows_, rect.y, rect.bottom());
      for (int plane = 0; plane < layout.planes; ++plane) {
        for (int64_t y = top; y < bottom; ++y) {
          for (int64_t x = left; x < right; ++x) {
            std::memcpy(picked.at(plane, x, y), chunk.at(plane, columns_[x], rows_[y]),
                        size_of(layout.type));
          }
        }
      }
    };
    const size_t count = across.size() * down.size();
    if (layout.sequential) {
      for (size_t index = 0; index < count; ++index) visit(index);
    } else {
      with_threads(threads, [&] { tbb::parallel_for(size_t{0}, count, visit); });
    }
    reader.release();
  }

  const Input& input_;
  std::vector<int64_t> columns_;
  std::vector<int64_t> rows_;
  double share_ = 1;
};

// Averages each `factor` x `factor` square of samples into one pixel. The pixel is invalid if most
// of its samples are.
MemoryImage averaged(const MemoryImage& samples, const std::vector<int>& bands, int64_t factor) {
  const Rect rect{0, 0, samples.rect().width / factor, samples.rect().height / factor};
  MemoryImage mean(Encoding::working(static_cast<int>(bands.size()), false), rect);
  const Rect strip{0, 0, samples.rect().width, factor};
  for (int64_t y = 0; y < rect.height; ++y) {
    const MemoryImage floats = unpacked(samples, strip.translated(0, y * factor));
    const Planes<float> planes = floats.floats();
    for (int64_t i = 0; i < rect.width * std::ssize(bands); ++i) {
      const int64_t x = i % rect.width;
      const Plane<float> plane = planes[bands[i / rect.width]];
      double sum = 0;
      int64_t count = 0;
      for (int64_t j = 0; j < factor * factor; ++j) {
        const float value = *plane.at(x * factor + j % factor, y * factor + j / factor);
        sum += is_valid(value) ? value : 0;
        count += is_valid(value) ? 1 : 0;
      }
      *mean.floats()[static_cast<int>(i / rect.width)].at(x, y) =
          2 * count >= factor * factor ? static_cast<float>(sum / static_cast<double>(count))
                                       : kInvalid;
    }
  }
  return mean;
}

Overview sampled(const Input& input, const std::vector<int>& bands, Session& session,
                 const Sampling& sampling) {
  const Options& options = session.options();
  const size_t pixel_bytes = input.layers.encoding.bytes({1, 1});
  const Rect region = sampling.region;
  const int64_t factor = sampling.factor;
  const Size count = sampling.count;

  std::optional<MemoryImage> samples;
  const auto take = [&](Input copy) {
    copy.layers.encoding.origins = input.layers.encoding.origins;
    samples = Lattice(copy, Rect::of(copy.size), count).take(session);
  };
  const auto most_pixels = static_cast<int64_t>(kMostDecoded / pixel_bytes);
  InputOptions of_copy = options.input;
  of_copy.page.reset();
  GdalCacheClaim cache(options.owns_process);
  cache.set(2 * kGdalCacheBytes);
  // GDAL would copy a camera's thumbnail, and convert CMYK and Lab.
  const bool is_gdals = format_of(input.driver).reading.open == nullptr &&
                        input.description.space == ColourSpace::plain;
  if (is_gdals &&
      (region.area() > most_pixels / 16 || format_of(input.driver).reading.has_cheap_overviews) &&
      with_reduced_copy(input.source, of_copy, region, count, most_pixels, take)) {
    return {averaged(*samples, bands, factor), "overviews"};
  }
  const Lattice lattice(input, region, count);
  return {averaged(lattice.take(session), bands, factor), lattice.share() < 1 ? "blocks" : "whole",
          lattice.share()};
}

}  // namespace

size_t memory_for_overview(const Input& input) {
  size_t most = 0;
  for (const auto& reader : input.layers.readers)
    most = std::max(most, reader->layout().fixed_bytes + bytes_for_thread(reader->layout()));
  return most + kGdalCacheBytes + 2 * input.layers.encoding.bytes(Sampling(input).count);
}

Overview make_overview(const Input& input, const std::vector<int>& bands, Session& session) {
  return sampled(input, bands, session, Sampling(input));
}

Overview make_overview(const Input& input, const std::vector<int>& bands, Session& session,
                       const Rect& region, int64_t step) {
  return sampled(input, bands, session, Sampling(input, region, step));
}

}  // namespace halotile
