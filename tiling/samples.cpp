#include "tiling/samples.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include <cmath>
#include <cstring>
#include <set>

#include "core/error.h"
#include "core/pool.h"
#include "tiling/engine.h"
#include "tiling/solid_fill.h"
#include "tiling/source.h"

namespace halotile {
namespace {

// The target number of values to read per round, counting all bands and the halo.
constexpr int64_t kValues = 6 << 20;
constexpr int64_t kFewestPatches = 4;
constexpr int64_t kMostPatches = 64;

// If most patches turn out to be empty, the lattice is shifted and sampled again, for up to this
// many rounds in all.
constexpr int kMostRounds = 8;
constexpr double kGolden = 0.618034;

size_t bench_bytes(const TileNeeds& needs) {
  return aligned_bytes(needs.output_bytes) + needs.cpu_work_bytes;
}

// Divides `cells` into `shares` equal intervals, and returns the cell at the middle of interval
// `index`, shifted by `shift` of an interval and wrapping within it.
int64_t spread(int64_t index, int64_t shares, int64_t cells, double shift) {
  const double place = static_cast<double>(index) + std::fmod(0.5 + shift, 1);
  return std::min(cells - 1, static_cast<int64_t>(place * static_cast<double>(cells) /
                                                  static_cast<double>(shares)));
}

}  // namespace

Sampler::Sampler(Layers input, const Chain& chain, int64_t images)
    : input_(std::move(input)),
      program_(chain, input_.encoding, Encoding::working(chain.output().bands, false),
               {kPatchSide, kPatchSide}),
      cells_{Rect::of(chain.output().size), {kPatchSide, kPatchSide}},
      count_(std::min(cells_.count(), ceil_div(std::clamp(kValues / (program_.needs().input.area() *
                                                                     chain.input.bands),
                                                          kFewestPatches, kMostPatches),
                                               images))) {}

Sampler::Sampler(Layers input, const Chain& chain, std::vector<Rect> chosen)
    : input_(std::move(input)),
      program_(chain, input_.encoding, Encoding::working(chain.output().bands, false),
               chosen.front().size()),
      cells_{Rect::of(chain.output().size), {1, 1}},
      count_(std::ssize(chosen)),
      chosen_(std::move(chosen)) {}

size_t Sampler::sample_bytes() const {
  return count_ * aligned_bytes(program_.needs().output_bytes);
}

size_t Sampler::gdal_cache(int threads) const {
  size_t bytes = 0;
  for (const ChunkLayout& layout : layouts_of(input_)) {
    bytes += (layout.sequential ? 1 : threads) * layout.gdal_cache_bytes;
  }
  return bytes > 0 ? bytes + kGdalCacheBytes : 0;
}

size_t Sampler::memory(int threads) const {
  const TileNeeds needs = program_.needs();
  size_t fixed = 0;
  size_t working = std::min<int64_t>(threads, count_) * bench_bytes(needs);
  for (const ChunkLayout& layout : layouts_of(input_)) {
    const int64_t readers = layout.sequential ? 1 : std::min<int64_t>(threads, layout.grid.count());
    fixed += layout.fixed_bytes;
    working = std::max(working, readers * (layout.chunk_bytes() + layout.thread_bytes));
  }
  return sample_bytes() + count_ * aligned_bytes(needs.input_bytes) + fixed + working +
         gdal_cache(threads);
}

// Returns patches evenly spaced among the cells that a mosaic's sources cover, counting through the
// sources one after another.
std::vector<Rect> Sampler::patches_within_sources(int round) const {
  int64_t total = 0;
  for (const Rect& source : input_.sources) total += cells_.touched_by(source).area();
  const int64_t count = std::min(count_, total);
  std::vector<Rect> found;
  auto source = input_.sources.begin();
  for (int64_t i = 0, before = 0; i < count; ++i) {
    const int64_t index = spread(i, count, total, kGolden * static_cast<double>(i + round));
    for (; index >= before + cells_.touched_by(*source).area(); ++source) {
      before += cells_.touched_by(*source).area();
    }
    const Rect cells = cells_.touched_by(*source);
    found.push_back(cells_.at(cells.x + (index - before) % cells.width,
                              cells.y + (index - before) / cells.width));
  }
  return found;
}

// Returns one round's patches. They lie on a lattice so that they share rows, because a file stored
// in strips decodes whole rows. Each row of the lattice has a different horizontal shift.
std::vector<Rect> Sampler::patches(int round) const {
  if (!chosen_.empty()) return chosen_;
  std::vector<Rect> found;
  if (count_ == cells_.count()) {
    cells_.for_each(cells_.area, [&](int64_t, const Rect& cell) { found.push_back(cell); });
    return found;
  }
  // A lattice would miss the sources of a mosaic that is mostly empty.
  int64_t covered = 0;
  for (const Rect& source : input_.sources) covered += source.clipped(cells_.area).area();
  if (covered > 0 && covered < cells_.area.area() / 4 &&
      program_.chain().input.size == cells_.area.size()) {
    return patches_within_sources(round);
  }
  const double aspect = static_cast<double>(cells_.rows()) / static_cast<double>(cells_.columns());
  const int64_t rows =
      std::clamp<int64_t>(std::lround(std::sqrt(aspect * static_cast<double>(count_))), 1,
                          std::min(cells_.rows(), count_));
  const int64_t columns = std::min(count_ / rows, cells_.columns());
  for (int64_t i = 0; i < rows * columns; ++i) {
    const int64_t row = i / columns;
    found.push_back(cells_.at(spread(i % columns, columns, cells_.columns(),
                                     kGolden * static_cast<double>(row + 3 * round)),
                              spread(row, rows, cells_.rows(), kGolden * round)));
  }
  return found;
}

// Fills `tiles` by decoding each chunk once and copying it to every tile that it overlaps.
void Sampler::read(const std::vector<StoredTile>& tiles, const Control& control) const {
  for (const StoredTile& tile : tiles) std::memset(tile.masks().data, 255, tile.masks().bytes());
  for (size_t layer = 0; layer < input_.readers.size(); ++layer) {
    ChunkReader& reader = *input_.readers[layer];
    const ChunkLayout layout = reader.layout();
    std::set<int64_t> chunks;
    for (const StoredTile& tile : tiles) {
      layout.grid.for_each(tile.rect, [&](int64_t index, const Rect&) { chunks.insert(index); });
    }
    Pool<HostBuffer> buffers([&] { return std::make_unique<HostBuffer>(layout.chunk_bytes()); });
    const auto deliver = [&](int64_t index) {
      throw_if_stopped(control.stop);
      const auto buffer = buffers.borrow();
      const RawPlanes chunk{buffer->data(), layout.grid.at(index), layout.type, layout.planes};
      reader.read(chunk);
      for (const StoredTile& tile : tiles) copy_chunk(chunk, layer, tile);
    };
    if (layout.sequential) {
      // A sequential reader has to decode the chunks between the patches anyway. Reading them one
      // by one lets the job be stopped in the meantime.
      const int64_t last = *chunks.rbegin();
      for (int64_t index = 0; index <= last; ++index) {
        const auto touches = [&](const Rect& source) {
          return !source.clipped(layout.grid.at(index)).empty();
        };
        if (input_.sources.empty() || chunks.contains(index) ||
            std::ranges::any_of(input_.sources, touches)) {
          deliver(index);
        }
        control.report({"surveying", (index + 1) * layout.grid.cell.area(),
                        (last + 1) * layout.grid.cell.area()});
      }
    } else {
      tbb::parallel_for_each(chunks.begin(), chunks.end(), deliver);
    }
    reader.release();
  }
  for (const StoredTile& tile : tiles) hide_solid_fill(tile);
}

void Sampler::find_patches(const Control& control,
                           const std::function<void(const std::vector<Found>&)>& use) const {
  const size_t tile_bytes = aligned_bytes(program_.needs().input_bytes);
  const HostBuffer stored(count_ * tile_bytes);
  std::set<int64_t> seen;
  int64_t count = 0;
  for (int round = 0; round < kMostRounds && 4 * count < count_; ++round) {
    std::vector<Rect> rects = patches(round);
    std::erase_if(rects,
                  [&](const Rect& rect) { return !seen.insert(cells_.index_of(rect)).second; });
    if (rects.empty()) continue;
    std::vector<StoredTile> tiles;
    tiles.reserve(rects.size());
    for (const Rect& rect : rects) {
      tiles.push_back({&input_.encoding, stored.data() + tiles.size() * tile_bytes,
                       program_.chain().reads(rect)});
    }
    read(tiles, control);
    std::vector<Found> found;
    for (size_t i = 0; i < tiles.size() && count < count_; ++i) {
      const Census census = take_census(tiles[i]);
      if (census.empty) continue;
      found.push_back({rects[i], tiles[i], census});
      ++count;
    }
    use(found);
  }
}

void Sampler::visit_stored(int threads, const Control& control,
                           const std::function<void(const StoredTile&)>& visit) const {
  with_threads(threads, [&] {
    find_patches(control, [&](const std::vector<Found>& found) {
      for (const Found& one : found) visit(one.tile);
    });
  });
}

Samples Sampler::take(int threads, const Control& control) const {
  const TileNeeds needs = program_.needs();
  Samples samples{.memory = HostBuffer(sample_bytes())};
  const bool whole = count_ == cells_.count();
  std::vector<StoredTile> kept;

  const auto run_chain = [&](const std::vector<Found>& found) {
    std::vector<std::pair<Found, StoredTile>> work;
    for (const Found& one : found) {
      if (!whole || kept.empty()) {
        kept.push_back({&program_.output(),
                        samples.memory.data() + kept.size() * aligned_bytes(needs.output_bytes),
                        whole ? cells_.area : one.patch});
        if (whole) fill_invalid(kept.back());
      }
      work.emplace_back(one, kept.back());
    }
    Pool<HostBuffer> benches([&] { return std::make_unique<HostBuffer>(bench_bytes(needs)); });
    tbb::parallel_for_each(work, [&](const auto& piece) {
      throw_if_stopped(control.stop);
      const auto& [from, patch] = piece;
      const auto bench = benches.borrow();
      const StoredTile to{&program_.output(), bench->data(), from.patch};
      program_.run(from.tile, from.census, to, bench->data() + aligned_bytes(needs.output_bytes),
                   Queue{});
      copy_overlap(to.values(), patch.values());
    });
  };
  with_threads(threads, [&] { find_patches(control, run_chain); });
  for (const StoredTile& patch : kept) {
    const RawPlanes values = patch.values();
    samples.patches.push_back({values.plane<float>(0), values.rect.area(), values.count});
  }
  return samples;
}

}  // namespace halotile
