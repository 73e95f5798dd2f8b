#include "tiling/stitcher.h"

namespace halotile {

Stitcher::Stitcher(const BlockSink& sink)
    : sink_(sink),
      layout_(sink.layout()),
      blocks_([this] { return std::make_unique<Block>(layout_.buffer_bytes); }) {}

Pool<Block>::Loan Stitcher::new_block(const Rect& cell) {
  auto block = blocks_.borrow();
  block->pixels = {&layout_.encoding, block->buffer.data(), cell};
  return block;
}

void Stitcher::place(const StoredTile& tile, Blocks& finished) {
  layout_.grid.for_each(tile.rect, [&](int64_t index, const Rect& cell) {
    if (sink_.has(index)) return;
    std::unique_lock lock(mutex_);
    Open& open = open_[index];
    if (!open.block) open = {new_block(cell), cell.area()};
    lock.unlock();

    copy_overlap(tile.values(), open.block->pixels.values());
    copy_overlap(tile.masks(), open.block->pixels.masks());

    lock.lock();
    open.pixels_owed -= cell.clipped(tile.rect).area();
    if (open.pixels_owed > 0) return;
    finished.push_back(std::move(open.block));
    open_.erase(index);
  });
}

}  // namespace halotile
