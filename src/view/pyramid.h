// The tiles of the input and of a result, as floats and upright. At level 0 a tile's pixels are the
// image's, and each further level halves them.
#pragma once

#include "src/preview/orientation.h"
#include "src/view/showing.h"

namespace halotile::view {

inline constexpr int64_t kTileSide = 512;

// Up to this level a tile is the mean of all its pixels. Beyond it there is only the input, from
// overviews or samples, since a result would cost too much.
inline constexpr int kLastResultLevel = 2;

struct TilePlace {
  int level = 0;
  int64_t column = 0;
  int64_t row = 0;
};

class Pyramid {
 public:
  using Tile = std::shared_ptr<const FloatTile>;

  // The tiles of `input`, with only `bands`.
  Pyramid(Workplace& workplace, const Input& input, std::vector<int> bands, std::stop_token stop);

  // Returns the tiles of a result, to set beside these. `on_screen` is the part of the upright
  // image whose tiles will be asked for.
  Pyramid after(const Showing& showing, const Rect& on_screen = {}) const;

  const Input& input() const { return input_; }
  const std::vector<int>& bands() const { return bands_; }
  const Orientation& orientation() const { return orientation_; }
  int top_level() const;  // The first level that has only one tile.
  // The value that was subtracted from a band of the tiles.
  double origin(int band) const;

  // Throws a UsageError if there is no such tile.
  Tile at(const TilePlace& place);
  // Returns null unless the tile has been made already.
  Tile made(const TilePlace& place) { return workplace_.tiles().find(key_of(place)); }

 private:
  Grid grid_of(int level) const;
  std::string key_of(const TilePlace& place) const;
  Tile keep(const TilePlace& place, MemoryImage tile, bool is_patchwork = false);
  MemoryImage cut(const MemoryImage& stored, const Rect& rect) const;
  Rect worth_making(const Rect& tile);

  Tile from_pixels(Session& session, const TilePlace& place);
  Tile from_finer_tiles(const TilePlace& place);
  Tile from_overview(Session& session, const TilePlace& place);

  Workplace& workplace_;
  const Input& input_;
  const Showing* showing_ = nullptr;
  std::vector<int> bands_;
  std::stop_token stop_;
  Rect on_screen_;
  Orientation orientation_;
};

}  // namespace halotile::view
