#include "src/job/early_chunks.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/bytes.h"

namespace halotile {

EarlyChunks::EarlyChunks(std::shared_ptr<ChunkReader> reader)
    : reader_(std::move(reader)),
      layout_(reader_->layout()),
      chunks_in_slab_(std::max<size_t>(
          std::min<size_t>(8_MiB / layout_.chunk_bytes(), layout_.grid.count() / 16), 1)) {}

// A sequential reader would decode from the top again for any chunk that is missing, so it needs
// room for them all, and for itself.
size_t EarlyChunks::bytes_for(size_t chunks) const {
  const auto in_slabs = [&](int64_t count) {
    return ceil_div(count, chunks_in_slab_) * (chunks_in_slab_ * layout_.chunk_bytes() + 4_KiB);
  };
  if (!layout_.sequential || chunks == 0) return in_slabs(chunks);
  return in_slabs(layout_.grid.count()) + layout_.fixed_bytes + layout_.thread_bytes;
}

void EarlyChunks::drop_all() {
  kept_.clear();
  slab_.reset();
  made_ = 0;
  keeps_ = false;
  reader_->release();
}

size_t EarlyChunks::limit_to(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  limit_ = bytes;
  if (bytes_for(made_) > limit_) drop_all();
  return keeps_ ? std::min(limit_, bytes_for(layout_.grid.count())) : bytes_for(made_);
}

void EarlyChunks::begin_pass() {
  const std::scoped_lock lock(mutex_);
  keeps_ = is_early_ = false;
  slab_.reset();
}

EarlyChunks::Room EarlyChunks::decode_and_keep(int64_t index) {
  std::unique_lock lock(mutex_);
  if (!keeps_ || bytes_for(made_ + 1) > limit_) return nullptr;
  const size_t place = made_ % chunks_in_slab_;
  if (place == 0) slab_ = std::make_shared<HostBuffer>(chunks_in_slab_ * layout_.chunk_bytes());
  ++made_;
  const Room room(slab_, slab_->data() + place * layout_.chunk_bytes());
  lock.unlock();
  reader_->read({room.get(), layout_.grid.at(index), layout_.type, layout_.planes});
  lock.lock();
  return kept_[index] = room;
}

void EarlyChunks::read(const RawPlanes& chunk) {
  const int64_t index = layout_.grid.index_of(chunk.rect);
  Room room;
  std::unique_lock lock(mutex_);
  if (const auto found = kept_.find(index); found != kept_.end()) {
    room = found->second;
    if (!is_early_) kept_.erase(found);
  }
  lock.unlock();
  if (!room) room = decode_and_keep(index);
  if (!room) return reader_->read(chunk);
  std::memcpy(chunk.data, room.get(), chunk.bytes());
}

void EarlyChunks::read_ahead(const Rect& area, const std::function<bool()>& is_time) {
  const Rect cells = layout_.grid.touched_by(area);
  std::atomic<int64_t> next = 0;
  tbb::parallel_for(0, tbb::this_task_arena::max_concurrency(), [&](int /*thread*/) {
    for (int64_t i = 0; !is_time() && (i = next++) < cells.area();) {
      const Rect chunk = layout_.grid.at(cells.x + i % cells.width, cells.y + i / cells.width);
      if (!decode_and_keep(layout_.grid.index_of(chunk))) return;
    }
  });
}

void EarlyChunks::release() {
  const std::scoped_lock lock(mutex_);
  if (!is_early_) return drop_all();
  // A sequential reader keeps its place, where the pass will go on.
  if (!layout_.sequential || kept_.empty()) reader_->release();
}

}  // namespace halotile
