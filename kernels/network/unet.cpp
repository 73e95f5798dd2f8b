// The CPU schedule of the networks. Each layer gathers a batch of items, multiplies it by its
// matrices, and scatters the products. An item is a cell, or in a 3 x 3 layer a block of
// winograd.h.
#include "kernels/network/unet.h"

#include "kernels/portable.h"
#include "kernels/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/network/unet.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace halotile::unet::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, 16>;
using Vec = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int64_t kLanes = hn::MaxLanes(kTag);

using winograd::kPoints;
using winograd::kResults;

// Six rows of two vectors each keep 12 sums in registers.
constexpr int kRows = 6;
static_assert(kBatch % kRows == 0);

// A sanitizer would check each load of the innermost loop, which makes it ten times slower. The
// loop reads only the batch, whose bounds are checked where it is gathered, and the weights.
template <int Vectors>
__attribute__((no_sanitize("address", "thread", "undefined"))) HWY_NOINLINE void multiply_rows(
    const float* rows, int64_t inputs, const float* weights, int64_t panel, float* products,
    int64_t outputs) {
  Vec sums[kRows][Vectors];
  HALOTILE_UNROLL
  for (auto& row : sums) {
    HALOTILE_UNROLL
    for (Vec& sum : row) sum = hn::Zero(kTag);
  }
  for (int64_t i = 0; i < inputs; ++i, weights += panel) {
    Vec factors[Vectors];
    HALOTILE_UNROLL
    for (int v = 0; v < Vectors; ++v) factors[v] = hn::LoadU(kTag, weights + v * kLanes);
    HALOTILE_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const Vec value = hn::Set(kTag, rows[row * inputs + i]);
      HALOTILE_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[row][v] = hn::MulAdd(value, factors[v], sums[row][v]);
    }
  }
  HALOTILE_UNROLL
  for (int row = 0; row < kRows; ++row) {
    HALOTILE_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      hn::Store(sums[row][v], kTag, products + row * outputs + v * kLanes);
    }
  }
}

HWY_INLINE Vec constant(double value) { return hn::Set(kTag, static_cast<float>(value)); }

// Turns a row or column of a block and its two neighbours into values at the points. The squares of
// the points are 1/2 and 2.
template <typename Get, typename Put>
HWY_INLINE void to_points(const Get& get, const Put& put) {
  const Vec d[kPoints]{get(0), get(1), get(2), get(3), get(4), get(5)};
  put(0, hn::NegMulAdd(constant(2.5), d[2], d[0] + d[4]));
  put(5, hn::NegMulAdd(constant(2.5), d[3], d[1] + d[5]));
  const auto put_pair = [&](int first, double point, double other_square) HWY_ATTR {
    const Vec even = hn::NegMulAdd(constant(other_square), d[2], d[4]);
    const Vec odd = hn::NegMulAdd(constant(other_square), d[1], d[3]);
    put(first, hn::MulAdd(constant(point), odd, even));
    put(first + 1, hn::NegMulAdd(constant(point), odd, even));
  };
  put_pair(1, winograd::kNear, 2);
  put_pair(3, winograd::kFar, 0.5);
}

// Turns the products at the points into a row or column of results.
template <typename Get, typename Put>
HWY_INLINE void from_points(const Get& get, const Put& put) {
  const Vec near_even = get(1) + get(2);
  const Vec near_odd = (get(1) - get(2)) * constant(winograd::kNear);
  const Vec far_even = get(3) + get(4);
  const Vec far_odd = (get(3) - get(4)) * constant(winograd::kFar);
  put(0, get(0) + near_even + far_even);
  put(1, near_odd + far_odd);
  put(2, hn::MulAdd(constant(0.5), near_even, far_even + far_even));
  put(3, hn::MulAdd(constant(0.5), near_odd, hn::MulAdd(constant(2), far_odd, get(5))));
}

// While a block's channel `c` is worked on, this fetches a part of the row of the block after next.
HWY_INLINE void prefetch_run(const float* row, int64_t channels, int64_t c) {
  for (int64_t i = 0; i < kResults * kLanes; i += 16) {
    __builtin_prefetch(row + kResults * (2 * channels + c) + i);
  }
}

class LayerRun {
 public:
  LayerRun(Network network, int index, const Workspace<float>& space)
      : layer_(kLayers[index]),
        inputs_(layer_.inputs()),
        outputs_(layer_.outputs()),
        shift_(winograd::kShifts[index]),
        weights_(cpu_weights(network, index)),
        from_(space.source(layer_)),
        to_(space.target(layer_)),
        gathered_(space.batches),
        products_(space.batches + kBatchFloats) {}

  void run(const Rect& region) const {
    const Rect items =
        layer_.resamples() ? region : covering(region.translated(shift_, shift_), kResults);
    for (int64_t first = 0; first < items.area(); first += kBatch) {
      const int64_t count = std::min<int64_t>(kBatch, items.area() - first);
      const auto for_each = [&](auto step) {
        int64_t x = items.x + first % items.width;
        int64_t y = items.y + first / items.width;
        for (int64_t item = 0; item < count; ++item) {
          (this->*step)(item, x, y);
          if (++x == items.right()) x = items.x, ++y;
        }
      };
      for_each(layer_.resamples() ? &LayerRun::gather_cell : &LayerRun::gather_block);
      for (int matrix = 0; matrix < (layer_.resamples() ? 1 : winograd::kMatrices); ++matrix) {
        multiply(matrix, count);
      }
      for_each(layer_.resamples() ? &LayerRun::scatter_cell : &LayerRun::scatter_block);
    }
  }

 private:
  // The distance between the rows for one matrix and the next. The gap spreads them over the cache.
  static int64_t spacing(int64_t channels) { return kBatch * channels + 16; }

  void multiply(int matrix, int64_t count) const {
    const int64_t panel = std::min<int64_t>(kPanel, outputs_);
    const bool pairs = panel >= 2 * kLanes;
    for (int64_t output = 0; output < outputs_; output += pairs ? 2 * kLanes : kLanes) {
      const int64_t within = output & (panel - 1);
      const float* weights = weights_ + (matrix * outputs_ + output - within) * inputs_ + within;
      for (int64_t row = 0; row < count; row += kRows) {
        (pairs ? multiply_rows<2>
               : multiply_rows<1>)(gathered_ + matrix * spacing(inputs_) + row * inputs_, inputs_,
                                   weights, panel,
                                   products_ + matrix * spacing(outputs_) + row * outputs_ + output,
                                   outputs_);
      }
    }
  }

  void gather_cell(int64_t item, int64_t x, int64_t y) const {
    float* row = gathered_ + item * inputs_;
    if (layer_.role == Role::up) {
      std::copy_n(from_.at(x, y), inputs_, row);
      return;
    }
    std::copy_n(from_.at(2 * x, 2 * y), inputs_ / 2, row);
    std::copy_n(from_.at(2 * x, 2 * y + 1), inputs_ / 2, row + inputs_ / 2);
  }

  void scatter_cell(int64_t item, int64_t x, int64_t y) const {
    const float* row = products_ + item * outputs_;
    if (layer_.role == Role::down) {
      std::copy_n(row, outputs_, to_.at(x, y));
      return;
    }
    const int64_t half = outputs_ / 2;
    for (int64_t i = 0; i < 2; ++i) {
      float* to = to_.at(2 * x, 2 * y + i);
      for (int64_t c = 0; c < half; c += kLanes) {
        hn::Store(hn::Load(kTag, to + c) + hn::Load(kTag, row + i * half + c), kTag, to + c);
      }
    }
  }

  Rect block_at(int64_t x, int64_t y) const {
    return {kResults * x - shift_, kResults * y - shift_, kResults, kResults};
  }

  // Returns the cells of a square, with `outside` for those that the buffer lacks.
  template <int Side>
  static auto cells_in(const Cells<float>& cells, const Rect& square, float* outside) {
    std::array<std::array<float*, Side>, Side> found;
    const bool inside = cells.rect.contains(square);
    for (int i = 0; i < Side; ++i) {
      HALOTILE_UNROLL
      for (int j = 0; j < Side; ++j) {
        const bool present = inside || cells.rect.contains(square.x + j, square.y + i);
        found[i][j] = present ? cells.at(square.x + j, square.y + i) : outside;
      }
    }
    return found;
  }

  void gather_block(int64_t item, int64_t x, int64_t y) const {
    alignas(64) static float zeros[kWidths.back()]{};
    const auto cells = cells_in<kPoints>(from_, block_at(x, y).grown(1), zeros);
    const int64_t channels = inputs_;
    const int64_t step = spacing(channels);
    float* to = gathered_ + item * channels;
    for (int64_t c = 0; c < channels; c += kLanes) {
      Vec rows[kPoints][kPoints];
      HALOTILE_UNROLL
      for (int i = 0; i < kPoints; ++i) {
        prefetch_run(cells[i][1], channels, c);
        to_points([&](int j) HWY_ATTR { return hn::Load(kTag, cells[i][j] + c); },
                  [&](int j, Vec value) HWY_ATTR { rows[i][j] = value; });
      }
      HALOTILE_UNROLL
      for (int j = 0; j < kPoints; ++j) {
        to_points([&](int i) HWY_ATTR { return rows[i][j]; },
                  [&](int i, Vec value)
                      HWY_ATTR { hn::Store(value, kTag, to + (i * kPoints + j) * step + c); });
      }
    }
  }

  void scatter_block(int64_t item, int64_t x, int64_t y) const {
    // The gathered values are no longer needed, and take the results that lie outside the buffer.
    const auto cells = cells_in<kResults>(to_, block_at(x, y), gathered_);
    const int64_t channels = outputs_;
    const int64_t step = spacing(channels);
    const float* from = products_ + item * channels;
    const Role role = layer_.role;
    for (int64_t c = 0; c < channels; c += kLanes) {
      Vec rows[kResults][kPoints];
      HALOTILE_UNROLL
      for (int j = 0; j < kPoints; ++j) {
        from_points([&](int i)
                        HWY_ATTR { return hn::Load(kTag, from + (i * kPoints + j) * step + c); },
                    [&](int i, Vec value) HWY_ATTR { rows[i][j] = value; });
      }
      HALOTILE_UNROLL
      for (int i = 0; i < kResults; ++i) {
        prefetch_run(cells[i][0], channels, c);
        from_points([&](int j) HWY_ATTR { return rows[i][j]; },
                    [&](int j, Vec value) HWY_ATTR {
                      if (role == Role::branch) value = hn::Max(value, hn::Zero(kTag));
                      if (role == Role::merge) value = value + hn::Load(kTag, cells[i][j] + c);
                      hn::Store(value, kTag, cells[i][j] + c);
                    });
      }
    }
  }

  Layer layer_;
  int64_t inputs_;
  int64_t outputs_;
  int64_t shift_;
  const float* weights_;
  Cells<float> from_;
  Cells<float> to_;
  float* gathered_;
  float* products_;
};

void run_cpu(Network network, const Regions& regions, const Workspace<float>& space) {
  for (int i = 0; i < kLayerCount; ++i) {
    LayerRun(network, i, space).run(regions.layers[i]);
  }
}

}  // namespace
}  // namespace halotile::unet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halotile::unet {

HWY_EXPORT(run_cpu);

void run(Network network, const Regions& regions, const Workspace<float>& space) {
  HWY_DYNAMIC_DISPATCH(run_cpu)(network, regions, space);
}

}  // namespace halotile::unet
#endif
