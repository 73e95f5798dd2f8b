#include "tiling/walk.h"

namespace halotile {

Rect Walk::computed_area() const {
  if (!anchored) return region;
  const Rect cells = tiles().touched_by(region.grown(feather));
  return tiles()
      .at(cells.x, cells.y)
      .united(tiles().at(cells.right() - 1, cells.bottom() - 1))
      .grown(feather)
      .clipped(Rect::of(image));
}

int64_t Walk::tile_count() const {
  int64_t count = 0;
  panels().for_each(region, [&](int64_t /*index*/, const Rect& panel) {
    count += tiles().touched_by(panel.grown(feather)).area();
  });
  return count;
}

std::optional<Tile> Walker::next() {
  if (panel_ == walk_.panels().count()) return std::nullopt;
  const Rect panel = walk_.panels().at(panel_);
  const Rect cells = walk_.tiles().touched_by(panel.grown(walk_.feather));
  const Rect cell =
      walk_.tiles().at(cells.x + index_ % cells.width, cells.y + index_ / cells.width);
  if (++index_ == cells.area()) {
    ++panel_;
    index_ = 0;
  }
  const Rect core = walk_.anchored ? cell : cell.clipped(panel);
  const Rect computed = core.grown(walk_.feather).clipped(Rect::of(walk_.image));
  return Tile{core, computed, computed.clipped(panel)};
}

}  // namespace halotile
