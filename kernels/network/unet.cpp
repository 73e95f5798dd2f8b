// The CPU schedule of the networks. Each layer gathers a batch of cells, multiplies it by its
// matrices, and scatters the products. A 3 x 3 layer uses Winograd's F(2 x 2, 3 x 3), which takes
// 16 products for 2 x 2 cells in place of 36. Those blocks begin at even cells of the image, and
// each of a block's results uses only the 3 x 3 cells around it, so tiles agree to the bit.
#include "kernels/network/unet.h"

#include <cstring>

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

class LayerRun {
 public:
  LayerRun(const Layer& layer, const float* weights, const Workspace<float>& space)
      : layer_(layer),
        inputs_(layer.inputs()),
        outputs_(layer.outputs()),
        weights_(weights),
        from_(space.source(layer)),
        to_(space.target(layer)),
        gathered_(space.batches),
        products_(space.batches + kBatchFloats) {}

  void run(const Rect& region) const {
    const Rect items = layer_.resamples() ? region : cells_over(region, 0);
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
      for (int matrix = 0; matrix < (layer_.resamples() ? 1 : 16); ++matrix) {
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

  void gather_block(int64_t item, int64_t x, int64_t y) const {
    alignas(64) static constexpr float kZeros[kWidths.back()]{};
    const Rect read{2 * x - 1, 2 * y - 1, 4, 4};
    const bool inside = from_.rect.contains(read);
    const float* cells[4][4];
    HALOTILE_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int64_t column = read.x + i % 4;
      const int64_t row = read.y + i / 4;
      cells[i / 4][i % 4] =
          inside || from_.rect.contains(column, row) ? from_.at(column, row) : kZeros;
    }
    const int64_t channels = inputs_;
    const int64_t step = spacing(channels);
    float* to = gathered_ + item * channels;
    for (int64_t c = 0; c < channels; c += kLanes) {
      Vec rows[4][4];
      HALOTILE_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Vec second = hn::Load(kTag, cells[i][1] + c);
        const Vec third = hn::Load(kTag, cells[i][2] + c);
        rows[i][0] = hn::Load(kTag, cells[i][0] + c) - third;
        rows[i][1] = second + third;
        rows[i][2] = third - second;
        rows[i][3] = second - hn::Load(kTag, cells[i][3] + c);
      }
      HALOTILE_UNROLL
      for (int j = 0; j < 4; ++j) {
        hn::Store(rows[0][j] - rows[2][j], kTag, to + j * step + c);
        hn::Store(rows[1][j] + rows[2][j], kTag, to + (4 + j) * step + c);
        hn::Store(rows[2][j] - rows[1][j], kTag, to + (8 + j) * step + c);
        hn::Store(rows[1][j] - rows[3][j], kTag, to + (12 + j) * step + c);
      }
    }
  }

  void scatter_block(int64_t item, int64_t x, int64_t y) const {
    float* cells[4];
    for (int i = 0; i < 4; ++i) {
      const int64_t column = 2 * x + i % 2;
      const int64_t row = 2 * y + i / 2;
      cells[i] = to_.rect.contains(column, row) ? to_.at(column, row) : nullptr;
    }
    const int64_t channels = outputs_;
    const int64_t step = spacing(channels);
    const float* from = products_ + item * channels;
    const Role role = layer_.role;
    for (int64_t c = 0; c < channels; c += kLanes) {
      Vec rows[2][4];
      HALOTILE_UNROLL
      for (int j = 0; j < 4; ++j) {
        const Vec second = hn::Load(kTag, from + (4 + j) * step + c);
        const Vec third = hn::Load(kTag, from + (8 + j) * step + c);
        rows[0][j] = hn::Load(kTag, from + j * step + c) + second + third;
        rows[1][j] = second - third - hn::Load(kTag, from + (12 + j) * step + c);
      }
      HALOTILE_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (cells[i] == nullptr) continue;
        const Vec* row = rows[i / 2];
        Vec value = i % 2 == 0 ? row[0] + row[1] + row[2] : row[1] - row[2] - row[3];
        if (role == Role::branch) value = hn::Max(value, hn::Zero(kTag));
        if (role == Role::merge) value = value + hn::Load(kTag, cells[i] + c);
        hn::Store(value, kTag, cells[i] + c);
      }
    }
  }

  Layer layer_;
  int64_t inputs_;
  int64_t outputs_;
  const float* weights_;
  Cells<float> from_;
  Cells<float> to_;
  float* gathered_;
  float* products_;
};

void run_cpu(Network network, const Regions& regions, const Workspace<float>& space) {
  for (int i = 0; i < kLayerCount; ++i) {
    LayerRun(kLayers[i], cpu_weights(network, i), space).run(regions.layers[i]);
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
