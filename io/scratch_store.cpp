#include "io/scratch_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "core/error.h"

namespace halotile {

ScratchStore::ScratchStore(const ChunkLayout& layout,
                           const std::optional<std::filesystem::path>& folder)
    : layout_(layout) {
  if (!folder) {
    memory_ = HostBuffer(bytes(layout));
    return;
  }
  // O_TMPFILE would do this in one step, but network file systems lack it.
  const auto path = *folder / fmt::format(".halotile-{}-{:x}", getpid(), std::random_device()());
  file_.emplace(path, O_RDWR | O_CREAT | O_EXCL,
                fmt::format("the scratch file in {} (see --scratch)", folder->string()));
  std::filesystem::remove(path);
}

std::uint64_t ScratchStore::offset_of(const Rect& rows, int plane) const {
  const Rect& area = layout_.grid.area;
  const int64_t slab = (rows.x - area.x) * area.height * layout_.planes;
  return (slab + (plane * area.height + rows.y - area.y) * rows.width) * size_of(layout_.type);
}

void ScratchStore::read(const RawPlanes& chunk) {
  for (int plane = 0; plane < chunk.count; ++plane) {
    const std::span into(chunk.at(plane, chunk.rect.x, chunk.rect.y), chunk.plane_bytes());
    if (file_) {
      file_->read(offset_of(chunk.rect, plane), into);
    } else {
      std::memcpy(into.data(), memory_.data() + offset_of(chunk.rect, plane), into.size());
    }
  }
}

void ScratchStore::write(const RawPlanes& rows) {
  for (int plane = 0; plane < rows.count; ++plane) {
    const std::span from(rows.at(plane, rows.rect.x, rows.rect.y), rows.plane_bytes());
    if (file_) {
      file_->write(offset_of(rows.rect, plane), from);
    } else {
      std::memcpy(memory_.data() + offset_of(rows.rect, plane), from.data(), from.size());
    }
  }
}

BlockLayout StoreSink::layout_for(const Rect& area, const Encoding& encoding) {
  const Size block = Size{256, 256}.clipped(area.size());
  return {.grid = {area, block}, .encoding = encoding, .buffer_bytes = encoding.bytes(block)};
}

ChunkLayout StoreSink::chunks_of(const BlockLayout& layout) {
  return {.grid = layout.grid, .type = layout.encoding.type, .planes = layout.encoding.planes()};
}

}  // namespace halotile
