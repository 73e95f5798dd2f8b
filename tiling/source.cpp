#include "tiling/source.h"

#include <cstring>

#include "tiling/solid_fill.h"
#include "tiling/spool.h"

namespace halotile {
namespace {

// Clears the pixels of `masks` at which `chunk` is zero or a NaN.
void apply_mask(const RawPlanes& chunk, const RawPlanes& masks) {
  const Rect shared = chunk.rect.clipped(masks.rect);
  visit_type(chunk.type, [&]<typename T>(T) {
    for (int plane = 0; plane < masks.count; ++plane) {
      for (int64_t y = shared.y; y < shared.bottom(); ++y) {
        const T* from = chunk.plane<T>(chunk.count > 1 ? plane : 0).at(shared.x, y);
        std::uint8_t* to = masks.plane<std::uint8_t>(plane).at(shared.x, y);
        for (int64_t i = 0, count = shared.width; i < count; ++i) {
          to[i] &= std::less()(T{0}, from[i]) || std::less()(from[i], T{0}) ? 255 : 0;
        }
      }
    }
  });
}

}  // namespace

std::vector<ChunkLayout> layouts_of(const Layers& layers) {
  std::vector<ChunkLayout> layouts;
  layouts.reserve(layers.readers.size());
  for (const auto& reader : layers.readers) layouts.push_back(reader->layout());
  return layouts;
}

void copy_chunk(const RawPlanes& chunk, size_t layer, const StoredTile& tile) {
  if (chunk.rect.clipped(tile.rect).empty()) return;
  if (layer == 0) {
    copy_overlap(chunk, tile.values());
  } else {
    apply_mask(chunk, tile.masks());
  }
}

Source::Source(const Layers& layers, const Rect& area, std::span<const InputPlan> plans,
               int threads, const Control& control)
    : layers_(layers), area_(area), spooled_(plans.front().spooled) {
  for (size_t i = 0; i < plans.size(); ++i) {
    const auto& reader = layers.readers[i];
    caches_.emplace_back(plans[i].spooled ? spool(*reader, area, threads, control) : reader,
                         plans[i].cached_chunks);
  }
}

Source::~Source() {
  for (const auto& reader : layers_.readers) reader->release();
}

void Source::reserve(const Rect& rect, int64_t rows_ahead, Held& held) {
  held.resize(caches_.size());
  for (size_t i = 0; i < caches_.size(); ++i) {
    ChunkCache& cache = caches_[i];
    const bool sequential = cache.layout().sequential;
    const Rect ahead{rect.x, rect.y, rect.width, rect.height + (sequential ? rows_ahead : 0)};
    cache.reserve(ahead.clipped(area_), held[i]);
    if (sequential) cache.load(held[i]);
  }
}

void Source::load(const Held& held) {
  for (size_t i = 0; i < caches_.size(); ++i) caches_[i].load(held[i]);
}

void Source::gather(Held& held, const StoredTile& tile) {
  const RawPlanes masks = tile.masks();
  std::memset(masks.data, 255, masks.bytes());
  for (size_t i = 0; i < caches_.size(); ++i) {
    for (const auto* slot : held[i]) copy_chunk(slot->chunk, i, tile);
    caches_[i].release(held[i]);
  }
  hide_solid_fill(tile);
}

void Source::abort(const std::exception_ptr& failure) {
  for (ChunkCache& cache : caches_) cache.abort(failure);
}

double Source::reads_per_chunk() const {
  if (spooled_) return 1;
  const ChunkCache& cache = caches_.front();
  return static_cast<double>(cache.chunks_read()) /
         static_cast<double>(cache.layout().grid.touched_by(area_).area());
}

}  // namespace halotile
