#include "src/view/pyramid.h"

#include <fmt/ranges.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "src/preview/overview.h"
#include "src/preview/unpacked.h"
#include "tiling/engine.h"

namespace halotile::view {
namespace {

// The most pixels that one job makes: a 4K screen.
constexpr int64_t kLargestJob = 4608 * 3072;

// Fills `to` from the pixels of `from` that `turn` gives for it, plus `offset`.
void turn_upright(const Plane<float>& from, const Orientation& turn, float offset,
                  const Plane<float>& to) {
  const auto source = [&](int64_t x, int64_t y) {
    const Rect place = turn.stored({x, y, 1, 1});
    return from.at(place.x, place.y);
  };
  for (int64_t y = to.rect.y; y < to.rect.bottom(); ++y) {
    const float* first = source(to.rect.x, y);
    const int64_t step = to.rect.width > 1 ? source(to.rect.x + 1, y) - first : 0;
    float* row = to.at(to.rect.x, y);
    for (int64_t x = 0; x < to.rect.width; ++x) row[x] = first[x * step] + offset;
  }
}

// Writes the mean of each 2 x 2 pixels that are valid, or their greatest value.
void halve(const Plane<float>& from, const Plane<float>& to, bool keeps_greatest) {
  for (int64_t y = from.rect.y; y < from.rect.bottom(); y += 2) {
    for (int64_t x = from.rect.x; x < from.rect.right(); x += 2) {
      const int64_t right = std::min(x + 1, from.rect.right() - 1);
      const int64_t below = std::min(y + 1, from.rect.bottom() - 1);
      double sum = 0;
      double count = 0;
      float greatest = 0;
      for (const float value :
           {*from.at(x, y), *from.at(right, y), *from.at(x, below), *from.at(right, below)}) {
        if (!is_valid(value)) continue;
        sum += value;
        ++count;
        greatest = std::max(greatest, value);
      }
      *to.at(x / 2, y / 2) = keeps_greatest ? greatest : static_cast<float>(sum / count);
    }
  }
}

MemoryImage blank_tile(size_t bands, const Rect& rect) {
  return {Encoding::working(static_cast<int>(bands), false), rect};
}

}  // namespace

Pyramid::Pyramid(Workplace& workplace, const Input& input, std::vector<int> bands,
                 std::stop_token stop)
    : workplace_(workplace),
      input_(input),
      bands_(std::move(bands)),
      stop_(std::move(stop)),
      orientation_(input.description.exif.orientation(), input.size) {}

Pyramid Pyramid::after(const Showing& showing, const Rect& on_screen) const {
  Pyramid result = *this;
  result.showing_ = &showing;
  result.on_screen_ = on_screen;
  const int made = showing.is_overlay() ? 1 : showing.bound.result().bands;
  if (made != input_.layers.encoding.bands())
    result.bands_ = made < 3 ? std::vector{0} : std::vector{0, 1, 2};
  return result;
}

int Pyramid::top_level() const {
  int level = 0;
  while (grid_of(level).count() > 1) ++level;
  return level;
}

double Pyramid::origin(int band) const {
  const Encoding& input = input_.layers.encoding;
  const bool is_like_input = showing_ == nullptr || showing_->kind == WindowRun::Kind::restored;
  return is_like_input && bands_[band] < input.bands() ? input.origin(bands_[band]) : 0;
}

Grid Pyramid::grid_of(int level) const {
  const auto [width, height] = orientation_.upright_size();
  const int64_t step = int64_t{1} << level;
  return {{0, 0, ceil_div(width, step), ceil_div(height, step)}, {kTileSide, kTileSide}};
}

std::string Pyramid::key_of(const TilePlace& place) const {
  return fmt::format("{} {} {} {} {}", showing_ != nullptr ? showing_->id : reading_of(input_),
                     bands_, place.level, place.column, place.row);
}

Pyramid::Tile Pyramid::keep(const TilePlace& place, MemoryImage tile, bool is_patchwork) {
  const size_t bytes = tile.tile().bytes();
  return workplace_.tiles().add(key_of(place), {std::move(tile), is_patchwork}, bytes);
}

Pyramid::Tile Pyramid::at(const TilePlace& place) {
  const int last = showing_ != nullptr ? std::min(top_level(), kLastResultLevel) : top_level();
  if (place.level < 0 || place.level > last ||
      !Rect{0, 0, grid_of(place.level).columns(), grid_of(place.level).rows()}.contains(
          place.column, place.row)) {
    throw UsageError("there is no such tile");
  }
  Tile tile = made(place);
  if (tile) return tile;
  if (place.level > 0 && place.level <= kLastResultLevel) return from_finer_tiles(place);
  WorkQueue& queue = showing_ != nullptr ? workplace_.rendering() : workplace_.reading();
  queue.run(stop_, [&](Session& session) {
    tile = made(place);  // The job before this one may have made it.
    if (!tile)
      tile = place.level == 0 ? from_pixels(session, place) : from_overview(session, place);
  });
  return tile;
}

MemoryImage Pyramid::cut(const MemoryImage& stored, const Rect& rect) const {
  MemoryImage tile = blank_tile(bands_.size(), rect);
  for (int band = 0; band < std::ssize(bands_); ++band) {
    const double own = showing_ != nullptr ? stored.encoding().origin(bands_[band]) : origin(band);
    turn_upright(stored.floats()[bands_[band]], orientation_,
                 static_cast<float>(own - origin(band)), tile.floats()[band]);
  }
  return tile;
}

// Returns the tiles to make together with `tile`. One at a time they come soonest. But a GPU needs
// many to be busy, and some recipes compute far more than they are asked for.
Rect Pyramid::worth_making(const Rect& tile) {
  if (showing_ == nullptr) return tile;
  const BoundRecipe& bound = showing_->bound;
  const Grid grid = grid_of(0);
  if (bound.needs_whole_image() && showing_->approximation.empty()) return grid.area;
  if (bound.on_gpu == false && std::ranges::all_of(bound.chains, &Chain::exact)) return tile;

  const auto most = std::min<int64_t>(
      kLargestJob, workplace_.tiles().limit() / (2 * sizeof(float) * bound.result().bands));
  for (const Rect& wanted :
       {on_screen_, tile.aligned(4 * kTileSide), tile.aligned(2 * kTileSide)}) {
    const Rect around = wanted.clipped(grid.area).aligned(kTileSide);
    if (around.area() > most || !around.contains(tile)) continue;
    Rect missing = tile;
    grid.for_each(around, [&](int64_t /*index*/, const Rect& other) {
      if (!made({0, other.x / kTileSide, other.y / kTileSide})) missing = missing.united(other);
    });
    return missing;
  }
  return tile;
}

Pyramid::Tile Pyramid::from_pixels(Session& session, const TilePlace& place) {
  const Grid grid = grid_of(0);
  const Rect own = grid.at(place.column, place.row);
  const Rect all = worth_making(own);
  const Rect window = orientation_.stored(all);
  const Rendered pixels = showing_ != nullptr ? render_window(session, *showing_, window)
                                              : Rendered{read_window(session, input_, window)};
  const Grid tiles{all, grid.cell};
  Tile wanted;
  const auto keep_one = [&](int64_t index) {
    const Rect rect = tiles.at(index);
    const MemoryImage& image = *pixels.image;
    Tile tile = keep({0, rect.x / kTileSide, rect.y / kTileSide},
                     pixels.is_packed ? cut(unpacked(image, orientation_.stored(rect)), rect)
                                      : cut(image, rect));
    if (rect == own) wanted = std::move(tile);
  };
  // Each thread holds a tile of all the bands, up to three times over.
  const size_t each = 3 * sizeof(float) * grid.cell.area() * (pixels.image->encoding().bands() + 1);
  with_threads(std::clamp<size_t>(session.memory_share() / (2 * each), 1, session.threads()),
               [&] { tbb::parallel_for(int64_t{0}, tiles.count(), keep_one); });
  return wanted;
}

Pyramid::Tile Pyramid::from_finer_tiles(const TilePlace& place) {
  const Rect rect = grid_of(place.level).at(place.column, place.row);
  MemoryImage tile = blank_tile(bands_.size(), rect);
  const Rect below{2 * rect.x, 2 * rect.y, 2 * rect.width, 2 * rect.height};
  grid_of(place.level - 1).for_each(below, [&](int64_t /*index*/, const Rect& part) {
    const Tile finer = at({place.level - 1, part.x / kTileSide, part.y / kTileSide});
    for (int band = 0; band < std::ssize(bands_); ++band) {
      halve(finer->floats()[band], tile.floats()[band],
            showing_ != nullptr && showing_->is_overlay());
    }
  });
  return keep(place, std::move(tile));
}

Pyramid::Tile Pyramid::from_overview(Session& session, const TilePlace& place) {
  const Rect rect = grid_of(place.level).at(place.column, place.row);
  const int64_t step = int64_t{1} << place.level;
  const Rect covered =
      Rect{rect.x * step, rect.y * step, rect.width * step, rect.height * step}.clipped(
          grid_of(0).area);
  const Overview overview =
      make_overview(input_, bands_, session, orientation_.stored(covered), step);
  const Orientation turn(input_.description.exif.orientation(), overview.image.rect().size());
  MemoryImage tile = blank_tile(bands_.size(), rect);
  for (int band = 0; band < std::ssize(bands_); ++band) {
    const Plane<float> to = tile.floats()[band];
    turn_upright(overview.image.floats()[band], turn, 0,
                 {to.data, to.stride, Rect::of(rect.size())});
  }
  return keep(place, std::move(tile), overview.share < 1);
}

}  // namespace halotile::view
