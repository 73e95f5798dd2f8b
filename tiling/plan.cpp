#include "tiling/plan.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "core/bytes.h"
#include "tiling/spool.h"

namespace halotile {
namespace {

// Rough costs in nanoseconds of one CPU core, measured with DEFLATE-compressed Landsat pixels on a
// Zen 4 and an H100. Only their ratios matter, and they affect only speed.
constexpr double kDecodePerByte = 2.3;
constexpr double kEncodePerByte = 3;
constexpr double kSpoolPerByte = 1;
constexpr double kCopyPerByte = 0.2;
constexpr double kCpuPerTile = 30e3;
constexpr double kGpuPerTile = 300e3;
constexpr double kGpuSpeedUp = 100;

constexpr int64_t kSmallestSide = 64;
// A wider panel would save under 2% of the decoding, and touch more memory than that is worth.
constexpr int64_t kWidestPanel = 65536;
constexpr int kMostStreams = 6;

struct Choice {
  Size tile;
  int threads = 1;
  int tiles_in_flight = 1;
  int streams = 0;
  int64_t panel_width = 0;
  bool spool = false;
};

double real(int64_t count) { return static_cast<double>(count); }

// Returns the maximum number of cells of size `cell` that `length` pixels can overlap, capped at
// `limit`.
int64_t span(int64_t length, int64_t cell, int64_t limit) {
  return std::min(ceil_div(length - 1, cell) + 1, limit);
}

bool is_full_width(const ChunkLayout& input) {
  return input.sequential || input.grid.columns() == 1;
}

// Returns the maximum number of cells of `grid` overlapped by the tiles in flight and the row of
// tiles before them. Each tile covers `touched` pixels, and neighbouring tiles are `step` apart.
int64_t cells_in_use(const Grid& grid, const Walk& walk, int in_flight, Size touched, Size step) {
  const int64_t across = ceil_div(walk.panel_width, walk.tile.width);
  const int64_t tile_rows = 1 + ceil_div(in_flight, across);
  // A panel has one more column of tiles if its width is not a multiple of the tile's, and up to
  // two more if it is feathered.
  const int64_t extra = walk.anchored ? 2 : (walk.panel_width % walk.tile.width != 0 ? 1 : 0);
  const int64_t columns =
      span((across + extra - 1) * step.width + touched.width, grid.cell.width, grid.columns());
  const int64_t rows =
      span((tile_rows - 1) * step.height + touched.height, grid.cell.height, grid.rows());
  return columns * rows;
}

int64_t open_blocks(const Grid& blocks, const Walk& walk, int in_flight) {
  const auto whole = [](int64_t tile, int64_t block, int64_t area) {
    return tile % block == 0 || tile >= area;
  };
  const Size tile = walk.tile;
  if (!walk.anchored && whole(tile.width, blocks.cell.width, blocks.area.width) &&
      whole(tile.height, blocks.cell.height, blocks.area.height)) {
    return std::min(blocks.count(), in_flight * Grid{Rect::of(tile), blocks.cell}.count());
  }
  // The last tiles of one panel are in flight together with the first tiles of the next panel, or
  // of several panels if they are short.
  const Grid panel{walk.panels().at(0), blocks.cell};
  const int64_t panels = 1 + ceil_div(in_flight - 1, Grid{panel.area, tile}.count());
  return std::min(blocks.count(),
                  panels * cells_in_use(panel, walk, in_flight, tile.grown(walk.feather), tile));
}

class Estimate {
 public:
  Estimate(const PassShape& pass, const Budget& budget, const Choice& choice) : pass_(pass) {
    const Rect& region = pass.output.grid.area;
    const int64_t feather =
        std::min({pass.widest_feather, choice.tile.width / 2, choice.tile.height / 2});
    plan_.walk = {region, pass.image, choice.tile, choice.panel_width, !pass.exact, feather};
    plan_.needs = pass.needs(choice.tile, feather);
    plan_.threads = choice.threads;
    plan_.tiles_in_flight = choice.tiles_in_flight;
    plan_.streams_per_gpu = choice.streams;
    for (const ChunkLayout& input : pass.inputs) add_input(input, choice.spool);
    add_lanes(budget.devices);
    add_output();
    plan_.memory = std::max(plan_.memory, spool_memory_) + plan_.gdal_cache + kept_memory_ +
                   choice.threads * kThreadBytes;

    // With few tiles in flight, threads stall while they wait for the tile that must be written
    // next.
    const double stalls =
        choice.tiles_in_flight < 2 * choice.threads && choice.threads > 1 ? 1.1 : 1;
    plan_.seconds = 1e-9 * (choice.streams == 1 ? 1.5 : 1) * stalls * work_ /
                    std::min(real(choice.threads), tiles());
  }

  const Plan& plan() const { return plan_; }
  bool viable() const { return viable_; }

 private:
  double tiles() const {
    const Walk& walk = plan_.walk;
    if (walk.panels().count() <= 64) return real(walk.tile_count());
    return real(ceil_div(walk.panel_width + 2 * walk.feather, walk.tile.width)) *
           real(walk.panels().count()) * real(ceil_div(walk.region.height, walk.tile.height));
  }

  void add_input(const ChunkLayout& original, bool spool) {
    const Walk& walk = plan_.walk;
    const auto readers = static_cast<size_t>(
        original.sequential ? 1 : std::min<int64_t>(plan_.threads, original.grid.count()));
    const size_t reading = readers * original.thread_bytes;
    kept_memory_ += original.fixed_bytes;
    if (original.gdal_cache_bytes > 0) {
      plan_.gdal_cache += kGdalCacheBytes + readers * original.gdal_cache_bytes;
    }

    const bool spooled = spool && is_full_width(original);
    const ChunkLayout input = spooled ? spool_layout(original, original.grid.area) : original;
    if (spooled) {
      spool_memory_ = std::max(spool_memory_, reading + spool_memory(original, plan_.threads));
    } else {
      plan_.memory += reading;
    }

    const Size image = input.grid.area.size();
    const Size step{ceil_div(walk.tile.width * image.width, pass_.image.width),
                    ceil_div(walk.tile.height * image.height, pass_.image.height)};
    Size touched = plan_.needs.input;
    if (input.sequential) touched.height += step.height;  // Includes one tile row of read-ahead.
    const int64_t chunks = cells_in_use(input.grid, walk, plan_.tiles_in_flight, touched, step);
    plan_.inputs.push_back({spooled, chunks});
    plan_.memory += chunks * (input.chunk_bytes() + 256);

    // The chunks that a panel's halo shares with the next panel are decoded by both. In a file
    // stored in strips, every panel decodes every chunk.
    const double panels = real(walk.panels().count());
    const double panel_width = real(walk.panel_width * image.width) / real(pass_.image.width);
    const double shared = real(input.grid.cell.width + touched.width - step.width);
    const double repeats = std::min(panels, 1 + std::max(shared, 0.0) / panel_width);
    const double bytes = real(walk.region.area()) * real(image.area()) / real(pass_.image.area()) *
                         input.planes * static_cast<double>(size_of(input.type));
    work_ += bytes * (spooled ? kDecodePerByte + kSpoolPerByte + repeats * kCopyPerByte
                              : repeats * kDecodePerByte);
    if (!spooled && is_full_width(input) && panels > (input.sequential ? 1 : 2)) viable_ = false;
  }

  void add_lanes(const Devices& devices) {
    const TileNeeds& needs = plan_.needs;
    const size_t staging = needs.input_bytes + needs.output_bytes;
    if (devices.cpu) plan_.memory += plan_.threads * (staging + needs.cpu_work_bytes);
    plan_.memory += devices.gpus.size() * plan_.streams_per_gpu * staging;
    for (const int gpu : devices.gpus) {
      const size_t streams = std::ranges::count(devices.gpus, gpu) * plan_.streams_per_gpu;
      plan_.gpu_memory = std::max(plan_.gpu_memory, streams * (staging + needs.gpu_work_bytes));
    }

    const Size tile = plan_.walk.tile.clipped(pass_.image);
    const Size cells = Rect::of(tile).aligned(ceil_div(pass_.alignment, pass_.shrinkage)).size();
    const double computed =
        real(cells.grown(pass_.halo / 2 / pass_.shrinkage).clipped(pass_.image).area());
    const bool on_gpu = !devices.gpus.empty();
    work_ += tiles() *
             (computed * pass_.cost / (on_gpu ? kGpuSpeedUp : 1) +
              static_cast<double>(staging) * kCopyPerByte + (on_gpu ? kGpuPerTile : kCpuPerTile));
  }

  void add_output() {
    const BlockLayout& output = pass_.output;
    plan_.open_blocks = open_blocks(output.grid, plan_.walk, plan_.tiles_in_flight);
    size_t block = output.buffer_bytes + (output.buffer_bytes > 0 ? 4_KiB : 0);
    if (!pass_.exact) {
      // Feathering sums in float32, and each tile waits for its turn in a buffer of its own.
      block += output.grid.cell.area() * output.encoding.planes() * sizeof(float);
      plan_.memory += plan_.tiles_in_flight * plan_.needs.output_bytes;
    }
    const int64_t encoders = std::min<int64_t>(plan_.threads, output.grid.count());
    plan_.memory += plan_.open_blocks * block + encoders * output.thread_bytes;
    kept_memory_ += output.fixed_bytes;
    work_ += static_cast<double>(output.encoding.bytes(output.grid.area.size())) * kEncodePerByte;
  }

  const PassShape& pass_;
  Plan plan_;
  size_t spool_memory_ = 0;  // Bytes used while spooling, which ends before the tiles begin.
  size_t kept_memory_ = 0;   // Bytes held both while spooling and while computing tiles.
  double work_ = 0;
  bool viable_ = true;
};

// Returns a tile side just large enough for the halo to be a small part of the work.
int64_t preferred_side(const PassShape& pass, const Devices& devices) {
  // The grid of feathered tiles affects the result, so it must not depend on the device.
  int64_t least = pass.exact && !devices.gpus.empty() ? 1024 : 512;
  // Threads whose tiles lie in one chunk would all wait while one of them decodes it.
  if (pass.exact && !pass.inputs.empty() && !is_full_width(pass.inputs.front()))
    least = std::clamp<int64_t>(pass.inputs.front().grid.cell.width, least, 2048);
  const int64_t wanted =
      std::max({least, pass.alignment, std::min<int64_t>(8 * pass.halo, 4096), 2 * pass.halo});
  return static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
}

std::vector<Size> tile_choices(const PassShape& pass, const Budget& budget) {
  if (pass.kept_tile) return {*pass.kept_tile};
  // Sides are chosen in the input's pixels.
  const auto shrunk = [&](int64_t side) { return ceil_div(side, pass.shrinkage); };
  if (budget.tile) return {Size{shrunk(*budget.tile), shrunk(*budget.tile)}};
  std::vector<Size> tiles;
  if (pass.feathered_tile) {
    tiles.push_back(*pass.feathered_tile);
    while (std::max(tiles.back().width, tiles.back().height) >= 2 * kSmallestSide) {
      const int64_t side = ceil_div(std::max(tiles.back().width, tiles.back().height), 2);
      tiles.push_back(tiles.back().clipped({side, side}));
    }
    return tiles;
  }
  const Size block = pass.output.grid.cell;
  const auto in_blocks = [](int64_t side, int64_t step) {
    return side > step ? round_down(side, step) : side;
  };
  for (int64_t side = preferred_side(pass, budget.devices); side >= kSmallestSide; side /= 2) {
    if (!pass.exact) {
      tiles.push_back({shrunk(side), shrunk(side)});
      continue;
    }
    if (pass.output.best_by_rows && side > block.height && 8 * pass.halo <= block.height) {
      tiles.push_back({in_blocks(shrunk(side * side / block.height), block.width), block.height});
      continue;
    }
    // Shorter tiles let the rows of a file stored in strips fit in memory.
    for (int64_t height = side; height >= kSmallestSide; height /= 2) {
      tiles.push_back(
          {in_blocks(shrunk(side), block.width), in_blocks(shrunk(height), block.height)});
    }
  }
  return tiles;
}

std::vector<int64_t> panel_choices(const PassShape& pass, Size tile) {
  const int64_t width = pass.output.grid.area.width;
  const int64_t unit = round_up(tile.width, pass.output.grid.cell.width);
  std::vector<int64_t> widths;
  if (width <= std::max(kWidestPanel, unit) || std::ranges::any_of(pass.inputs, is_full_width)) {
    widths.push_back(round_up(width, unit));
  }
  for (int64_t units = std::max<int64_t>(kWidestPanel / unit, 1); units > 0;
       units = units * 2 / 3) {
    if (units * unit < width) widths.push_back(units * unit);
  }
  return widths;
}

template <typename Visit>
void for_each_choice(const PassShape& pass, const Budget& budget, Size tile, const Visit& visit) {
  const bool on_gpu = !budget.devices.gpus.empty();
  const bool can_spool = std::ranges::any_of(pass.inputs, is_full_width);
  for (const int64_t panel : panel_choices(pass, tile)) {
    for (int threads = budget.threads; threads > 0; threads = threads * 3 / 4) {
      const int streams = on_gpu ? lanes_for(threads) : 0;
      for (const bool spool : {false, true}) {
        if (spool && !can_spool) continue;
        visit(Choice{tile, threads, threads == 1 ? 1 : 3 * threads, streams, panel, spool});
        if (threads > 1)
          visit(Choice{tile, threads, threads + 1, std::min(streams, 2), panel, spool});
        // A single stream cannot overlap transfers with kernels, but it uses less memory, which may
        // let a feathered pass keep its tile size.
        if (on_gpu && !pass.exact) visit(Choice{tile, threads, threads + 1, 1, panel, spool});
      }
    }
  }
}

}  // namespace

int lanes_for(int threads) { return std::clamp(threads / 2, 2, kMostStreams); }

Plan plan_pass(const PassShape& pass, const Budget& budget) {
  // Among the plans that fit, the fastest ranks first. The others rank by how far they exceed the
  // budget.
  using Rank = std::tuple<bool, size_t, size_t, double>;
  const auto excess = [](size_t need, size_t limit) { return need - std::min(need, limit); };
  Plan best;
  Rank best_rank{true, SIZE_MAX, SIZE_MAX, 0};
  for (const Size tile : tile_choices(pass, budget)) {
    for_each_choice(pass, budget, tile, [&](const Choice& choice) {
      const Estimate estimate(pass, budget, choice);
      const Plan& plan = estimate.plan();
      const Rank rank{!estimate.viable(), excess(plan.gpu_memory, budget.gpu_memory),
                      excess(plan.memory, budget.memory), plan.seconds};
      if (rank < best_rank) std::tie(best, best_rank) = std::tie(plan, rank);
    });
    // A feathered pass tries a smaller tile only if not even one tile of this size fits.
    if (!pass.exact && fits(best, budget)) break;
  }
  best.devices = budget.devices;
  return best;
}

}  // namespace halotile
