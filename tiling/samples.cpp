#include "tiling/samples.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include <cmath>
#include <cstring>
#include <set>

#include "core/error.h"
#include "core/pool.h"
#include "tiling/engine.h"
#include "tiling/source.h"

namespace halotile {
namespace {

// What is read at a time, over all bands and with the halo.
constexpr int64_t kValues = 6 << 20;
constexpr int64_t kFewestPatches = 4;
constexpr int64_t kMostPatches = 64;

// Where most patches turn out to be empty, the lattice is shifted and read again.
constexpr int kMostRounds = 8;

size_t bench_bytes(const TileNeeds& needs) {
  return aligned_bytes(needs.output_bytes) + needs.cpu_work_bytes;
}

// The middle of share `index` of `shares` equal ones of `cells`, moved on by `shift` of a share.
int64_t spread(int64_t index, int64_t shares, int64_t cells, double shift) {
  const double place = static_cast<double>(index) + std::fmod(0.5 + shift, 1);
  return static_cast<int64_t>(place * static_cast<double>(cells) / static_cast<double>(shares));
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

// A lattice, since a file in strips decodes whole rows. Each of its rows is shifted differently.
std::vector<Rect> Sampler::patches(int round) const {
  std::vector<Rect> found;
  if (count_ == cells_.count()) {
    cells_.for_each(cells_.area, [&](int64_t, const Rect& cell) { found.push_back(cell); });
    return found;
  }
  constexpr double kGolden = 0.618034;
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

// Decodes each chunk once, and hands it to every tile that it touches.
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
      // What lies between is decoded in any case. Chunk by chunk, the job can still be stopped.
      const int64_t last = *chunks.rbegin();
      for (int64_t index = 0; index <= last; ++index) {
        deliver(index);
        control.report({"surveying", (index + 1) * layout.grid.cell.area(),
                        (last + 1) * layout.grid.cell.area()});
      }
    } else {
      tbb::parallel_for_each(chunks.begin(), chunks.end(), deliver);
    }
    reader.release();
  }
}

Samples Sampler::take(int threads, const Control& control) const {
  const TileNeeds needs = program_.needs();
  Samples samples{.memory = HostBuffer(sample_bytes())};
  const HostBuffer stored(count_ * aligned_bytes(needs.input_bytes));
  const bool whole = count_ == cells_.count();
  std::set<int64_t> seen;
  std::vector<StoredTile> kept;

  const auto take_round = [&](int round) {
    std::vector<Rect> rects = patches(round);
    std::erase_if(rects,
                  [&](const Rect& rect) { return !seen.insert(cells_.index_of(rect)).second; });
    if (rects.empty()) return;
    std::vector<StoredTile> tiles;
    tiles.reserve(rects.size());
    for (const Rect& rect : rects) {
      tiles.push_back({&input_.encoding,
                       stored.data() + tiles.size() * aligned_bytes(needs.input_bytes),
                       program_.chain().reads(rect)});
    }
    read(tiles, control);

    std::vector<std::tuple<StoredTile, Census, Rect, StoredTile>> work;
    for (size_t i = 0; i < tiles.size() && std::ssize(kept) < count_; ++i) {
      const Census census = take_census(tiles[i]);
      if (census.empty) continue;
      if (!whole || kept.empty()) {
        kept.push_back({&program_.output(),
                        samples.memory.data() + kept.size() * aligned_bytes(needs.output_bytes),
                        whole ? cells_.area : rects[i]});
        if (whole) fill_invalid(kept.back());
      }
      work.emplace_back(tiles[i], census, rects[i], kept.back());
    }
    Pool<HostBuffer> benches([&] { return std::make_unique<HostBuffer>(bench_bytes(needs)); });
    tbb::parallel_for_each(work, [&](const auto& piece) {
      throw_if_stopped(control.stop);
      const auto& [from, census, rect, patch] = piece;
      const auto bench = benches.borrow();
      const StoredTile to{&program_.output(), bench->data(), rect};
      program_.run(from, census, to, bench->data() + aligned_bytes(needs.output_bytes), Queue{});
      copy_overlap(to.values(), patch.values());
    });
  };
  with_threads(threads, [&] {
    for (int round = 0; round < kMostRounds && 4 * std::ssize(kept) < count_; ++round) {
      take_round(round);
    }
  });
  for (const StoredTile& patch : kept) {
    const RawPlanes values = patch.values();
    samples.patches.push_back({values.plane<float>(0).view(), values.rect.area(), values.count});
  }
  return samples;
}

}  // namespace halotile
