// Finds the parts of an image that are too smooth to hold the picture's noise, such as the paper
// around a scanned print, or a caption.
#pragma once

#include <optional>

#include "kernels/noise/blocks.h"

namespace halotile {

struct Margin {
  float activity;  // The blocks whose activity_of() is below this are the smooth ones.
  Rect picture;    // Bounds the other blocks, in the image's coordinates.
  bool is_frame;   // The smooth blocks lie on opposite sides of `picture`, and hardly any in it.
};

float activity_of(const NoiseBlock& block);

// Returns nullopt unless a wide gap parts the smoothest blocks from all the others, and they either
// are few or lie outside the others' bounds.
std::optional<Margin> find_margin(const BandSamples& samples, const NoiseBlocks& blocks);

}  // namespace halotile
