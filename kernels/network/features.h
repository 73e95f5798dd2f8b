// What the users of a network share when they make its features and read its results.
//
// They are written once for a `Device`, which has the types `Loop`, `Stored` and `Number`, and the
// members `loop` and `run_network`. The CPU's is below, and the GPU's in gpu_device.cuh.
#pragma once

#include "kernels/network/unet.h"
#include "kernels/portable.h"

namespace halotile::unet {

// Returns the four rectangles that make up `outer` without `inner`, which lies within it.
constexpr std::array<Rect, 4> frame_between(const Rect& outer, const Rect& inner) {
  return {Rect::between(outer.x, outer.y, outer.right(), inner.y),
          Rect::between(outer.x, inner.bottom(), outer.right(), outer.bottom()),
          Rect::between(outer.x, inner.y, inner.x, inner.bottom()),
          Rect::between(inner.right(), inner.y, outer.right(), inner.bottom())};
}

HALOTILE_PORTABLE float or_zero(float value) { return is_valid(value) ? value : 0; }

// Nearly linear for noise, and a square root for edges that are far above it.
HALOTILE_PORTABLE float compressed(float detail) {
  const float known = limited(or_zero(detail), 2000);
  return over_root(known * (1.0F / 3), 1 + std::abs(known) * (1.0F / 12));
}

// `Number` is the type in which the device's network takes its features.
template <typename Number>
struct alignas(16) Cell {
  Number features[kFeatures];
};

template <typename Number, typename Stored>
Cells<Cell<Number>> cells_of(const Workspace<Stored>& space) {
  const Cells<Stored> features = space.features();
  return {reinterpret_cast<Cell<Number>*>(features.data), features.rect, 1};
}

// `PixelLoop` is the loop of one instruction set.
template <typename PixelLoop>
struct CpuDevice {
  using Loop = PixelLoop;
  using Stored = float;
  using Number = float;
  Loop loop;

  static void run_network(Network network, const Regions& regions, const Workspace<Stored>& space) {
    run(network, regions, space);
  }
};

}  // namespace halotile::unet
