// Runs a network on one tile. The CPU computes in float32. A GPU stores float16 and sums in
// float32.
#pragma once

#include "kernels/network/layers.h"
#include "kernels/network/weights.h"
#include "kernels/network/winograd.h"
#include "kernels/scratch.h"

namespace halotile::unet {

// Cells in rows, with each cell's channels side by side.
template <typename T>
struct Cells {
  T* data = nullptr;
  Rect rect;
  int channels = 0;

  constexpr T* at(int64_t x, int64_t y) const {
    return data + ((y - rect.y) * rect.width + (x - rect.x)) * channels;
  }
};

// The CPU works on this many blocks at a time, so that they stay in the cache.
inline constexpr int kBatch = 24;
inline constexpr int kBatchFloats = winograd::kMatrices * (kBatch * kWidths.back() + 16);

// `T` is float on the CPU, and any type of two bytes on a GPU.
template <typename T>
struct Workspace {
  Rect domain;  // The pixels that the cells cover.
  std::array<T*, kLevels> trunks;
  std::array<T*, kLevels> spares;
  float* batches;

  // `input` is the tile's pixels.
  static Workspace in(Scratch& scratch, const Rect& input) {
    Workspace space{.domain = input.aligned(kLargestCell)};
    const auto size = [&](int level) {
      return cells_over(space.domain, level).area() * kWidths[level];
    };
    space.trunks[0] = scratch.array<T>(size(0));
    space.spares[0] = scratch.array<T>(size(0));
    // A level is half as large as the one before, whose spare buffer is idle while it works.
    for (int level = 1; level < kLevels && space.spares[0] != nullptr; ++level) {
      space.trunks[level] = space.spares[level - 1];
      space.spares[level] = space.trunks[level] + size(level);
    }
    space.batches = scratch.array<float>(2 * kBatchFloats);
    return space;
  }

  // The network's input, which its output replaces.
  Cells<T> features() const { return {spares[0], cells_over(domain, 0), kFeatures}; }

  Cells<T> source(const Layer& layer) const {
    if (layer.role == Role::first) return features();
    if (layer.role == Role::merge) return cells(spares[layer.level], layer.level);
    return trunk(layer.role == Role::up ? layer.level + 1 : layer.level);
  }
  Cells<T> target(const Layer& layer) const {
    if (layer.role == Role::last) return features();
    if (layer.role == Role::branch) return cells(spares[layer.level], layer.level);
    return trunk(layer.role == Role::down ? layer.level + 1 : layer.level);
  }

 private:
  Cells<T> cells(T* data, int level) const {
    return {data, cells_over(domain, level), kWidths[level]};
  }
  Cells<T> trunk(int level) const { return cells(trunks[level], level); }
};

// The features must be set in `regions.features`. What the workspace holds elsewhere has no effect.
void run(Network network, const Regions& regions, const Workspace<float>& space);
void run(Network network, const Regions& regions, const Workspace<std::uint16_t>& space,
         Queue queue);

}  // namespace halotile::unet
