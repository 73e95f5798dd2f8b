// The architecture of the denoising networks: a U-Net without biases. training/network.py defines
// the same network.
//
// It works on cells. A cell of level 0 covers 2 x 2 pixels, and each further level doubles that
// side. Cells lie on a grid fixed to the image, so a pixel's result does not depend on its tile.
#pragma once

#include <array>

#include "core/rect.h"

namespace halotile::unet {

inline constexpr int kLevels = 3;
inline constexpr std::array<int, kLevels> kWidths{32, 64, 128};  // The channels of each level.
inline constexpr int kFeatures = 16;  // The channels that go in, and that come out.
inline constexpr int64_t kLargestCell = 2 << (kLevels - 1);  // In pixels.
// The network computes whole squares of this many pixels, as far as the image goes.
inline constexpr int64_t kAlignment = 4 * kLargestCell;

// Each level has a trunk, which its layers add to. All else passes through its spare buffer.
enum class Role : std::uint8_t {
  first,   // 3 x 3, from the features to the trunk.
  branch,  // 3 x 3, from the trunk to the spare buffer. Negative results become zero.
  merge,   // 3 x 3, from the spare buffer, and added to the trunk.
  down,    // From 2 x 2 cells of the trunk to one cell of the next level's.
  up,      // From one cell of the next level's trunk, and added to 2 x 2 cells of this one.
  last,    // 3 x 3, from the trunk to the features.
};

// A layer is a matrix product for each cell. `down` and `up` treat the 2 x 2 cells as one cell that
// has four times the channels, in the order (row, column, channel).
struct Layer {
  Role role;
  int level;

  constexpr bool resamples() const { return role == Role::down || role == Role::up; }
  constexpr bool adds() const { return role == Role::merge || role == Role::up; }
  constexpr int side() const { return resamples() ? 1 : 3; }
  constexpr int inputs() const {
    if (resamples()) return role == Role::down ? 4 * kWidths[level] : kWidths[level + 1];
    return role == Role::first ? kFeatures : kWidths[level];
  }
  constexpr int outputs() const {
    if (resamples()) return role == Role::up ? 4 * kWidths[level] : kWidths[level + 1];
    return role == Role::last ? kFeatures : kWidths[level];
  }
  constexpr int weights() const { return outputs() * side() * side() * inputs(); }
};

inline constexpr auto kLayers = std::to_array<Layer>({
    {Role::first, 0},
    {Role::branch, 0},
    {Role::merge, 0},
    {Role::down, 0},
    {Role::branch, 1},
    {Role::merge, 1},
    {Role::down, 1},
    {Role::branch, 2},
    {Role::merge, 2},
    {Role::branch, 2},
    {Role::merge, 2},
    {Role::up, 1},
    {Role::branch, 1},
    {Role::merge, 1},
    {Role::up, 0},
    {Role::branch, 0},
    {Role::merge, 0},
    {Role::last, 0},
});
inline constexpr int kLayerCount = kLayers.size();

// Returns the squares of a grid that cover a rectangle.
constexpr Rect covering(const Rect& rect, int64_t side) {
  const Rect whole = rect.aligned(side);
  return {whole.x / side, whole.y / side, whole.width / side, whole.height / side};
}

// Returns the cells of a level that cover a rectangle of pixels.
constexpr Rect cells_over(const Rect& pixels, int level) {
  return covering(pixels, int64_t{2} << level);
}

constexpr Rect doubled(const Rect& rect) {
  return {2 * rect.x, 2 * rect.y, 2 * rect.width, 2 * rect.height};
}

// The cells that a rectangle of the result depends on. They grow from the last layer to the first.
struct Regions {
  // What each layer must compute. For `down` and `up`, these are cells of the coarser level.
  std::array<Rect, kLayerCount> layers;
  Rect features;

  // Both rectangles are in pixels. Beyond `domain`, every layer's input is zero.
  constexpr Regions(const Rect& result, const Rect& domain) {
    Rect needed = cells_over(result.aligned(kAlignment).clipped(domain), 0);
    for (int i = kLayerCount - 1; i >= 0; --i) {
      const Layer& layer = kLayers[i];
      if (layer.role == Role::up) needed = covering(needed, 2);
      layers[i] = needed;
      if (layer.role == Role::down) needed = doubled(needed);
      if (!layer.resamples()) needed = needed.grown(1).clipped(cells_over(domain, layer.level));
    }
    features = needed;
  }
};

// How far from an aligned square, in pixels, the features that it depends on may lie.
inline constexpr int64_t kReach =
    -doubled(Regions({0, 0, kAlignment, kAlignment}, Rect{}.grown(1024)).features).x;

}  // namespace halotile::unet
