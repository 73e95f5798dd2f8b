#include "io/pyramid.h"

#include <tbb/parallel_for.h>

#include "core/bytes.h"
#include "io/halve.h"

namespace halotile {
namespace {

bool is_small(const BlockLayout& image) { return image.grid.count() * image.buffer_bytes <= 4_MiB; }

}  // namespace

Pyramid::Pyramid(const BlockLayout& image, const std::filesystem::path& folder)
    : image_(image),
      added_(image.grid.count()),
      quarter_bytes_(image.encoding.bytes(halved(image.grid.cell))),
      space_(lay_out(), is_small(image) ? Spill{} : Spill{folder}),
      quarters_([this] { return std::make_unique<HostBuffer>(quarter_bytes_); }) {}

std::uint64_t Pyramid::lay_out() {
  std::uint64_t bytes = 0;
  for (Grid grid = image_.grid; grid.count() > 1;) {
    grid.area = Rect::of(halved(grid.area.size()));
    levels_.push_back({grid, bytes, std::vector<std::array<Extent, 2>>(grid.count())});
    bytes += grid.count() * image_.buffer_bytes;
  }
  return bytes;
}

// Of the block at that column and row of the level below.
std::uint64_t Pyramid::quarter_of(size_t level, int64_t column, int64_t row) const {
  const Level& own = levels_[level];
  return own.start + (row / 2 * own.grid.columns() + column / 2) * image_.buffer_bytes +
         (row % 2 * 2 + column % 2) * quarter_bytes_;
}

void Pyramid::leave_quarter(size_t level, const Rect& cell, const StoredTile& block) {
  if (level == levels_.size()) return;
  const auto buffer = quarters_.borrow();
  const StoredTile quarter{block.encoding, buffer->data(), Rect::of(halved(block.rect.size()))};
  halve(block, quarter);
  space_.write(quarter_of(level, cell.x, cell.y), {quarter.data, quarter.bytes()});
}

void Pyramid::add(const StoredTile& block) {
  leave_quarter(0, image_.grid.touched_by(block.rect), block);
  added_[image_.grid.index_of(block.rect)] = 1;
}

void Pyramid::finish(BlockSink& encoder, const std::function<void()>& each) {
  Pool<Block> blocks([&] { return std::make_unique<Block>(image_.buffer_bytes); });
  for (size_t number = 0; number < levels_.size(); ++number) {
    Level& level = levels_[number];
    const Grid quarters{level.grid.area, halved(level.grid.cell)};
    tbb::parallel_for(int64_t{0}, level.grid.count(), [&](int64_t index) {
      each();
      const auto block = blocks.borrow();
      const Rect rect = level.grid.at(index);
      block->pixels = {&image_.encoding, block->buffer.data(), rect};
      quarters.for_each(rect, [&](int64_t part, const Rect& cell) {
        const auto buffer = quarters_.borrow();
        const StoredTile quarter{&image_.encoding, buffer->data(), cell};
        space_.read(quarter_of(number, part % quarters.columns(), part / quarters.columns()),
                    {quarter.data, quarter.bytes()});
        copy_overlap(quarter.values(), block->pixels.values());
        copy_overlap(quarter.masks(), block->pixels.masks());
      });
      leave_quarter(number + 1, level.grid.touched_by(rect), block->pixels);

      encoder.encode(*block);
      std::uint64_t offset = level.start + index * image_.buffer_bytes;
      for (size_t part = 0; part < block->parts.size(); ++part) {
        space_.write(offset, block->parts[part]);
        level.blocks[index].at(part) = {offset, block->parts[part].size()};
        offset += block->parts[part].size();
      }
    });
  }
}

}  // namespace halotile
