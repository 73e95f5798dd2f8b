// A chain is the stages of one pass, which run back to back on a tile. This file also works out the
// rectangles that each stage reads and writes.
#pragma once

#include <optional>
#include <vector>

#include "tiling/stage.h"

namespace halotile {

// One stage of a chain, with the image shapes and the halo that it has there.
struct Link {
  std::shared_ptr<const Stage> stage;
  Footprint footprint;
  ImageShape input;
  ImageShape output;
  int64_t halo = 0;     // The stage's reach, unless the user chose another halo. In input pixels.
  int64_t feather = 0;  // How far the result extends past a tile's core, in output pixels.

  // Returns whether neighbouring tiles agree bit for bit, so that they can be cropped instead of
  // feathered.
  bool exact() const { return footprint.bounded && halo >= footprint.reach; }

  struct Extents {
    Rect output;  // The rectangle that the stage computes.
    Rect known;   // The real input pixels that the stage receives.
    Rect padded;  // `known`, plus the padding generated around it.
  };
  Extents extents(const Rect& wanted) const;

  // Like extents(), but for the worst-case position of a rectangle of size `wanted`. Only the sizes
  // of the returned rectangles are meaningful.
  Extents largest_extents(Size wanted) const;
};

// Only the last link of a chain can be inexact or have a pass store.
struct Chain {
  ImageShape input;
  std::vector<Link> links;
  int64_t margin = 0;  // Read around the stages' input, to tell which of its pixels are valid.

  const ImageShape& output() const { return links.empty() ? input : links.back().output; }
  bool exact() const { return links.empty() || links.back().exact(); }
  std::shared_ptr<const PassStore> pass_store() const {
    return links.empty() ? nullptr : links.back().stage->pass_store();
  }
  bool reads_stored() const { return !links.empty() && links.front().stage->reads_stored(); }
  int64_t halo() const;
  // Returns the halo, plus the extra pixels that an aligned stage computes because it must fill a
  // whole cell even when a later stage needs only part of that cell.
  int64_t overlap() const;
  // Returns the largest alignment of any stage. Tiles that are not a multiple of it waste work.
  int64_t alignment() const;
  // Returns the input pixels per output pixel along a side, or 1 if the chain does not shrink the
  // image.
  int64_t shrinkage() const;
  // Estimates the nanoseconds of one CPU core per output pixel, for all bands. See Stage::cost().
  double cost() const;

  // Returns the largest allowed feather, in output pixels: the inner half of the overlap. Zero for
  // an exact chain.
  int64_t widest_feather() const;
  Chain with_feather(int64_t feather) const;

  // Returns the input rectangle needed to compute the output rectangle `wanted`.
  Rect reads(Rect wanted) const;
};

// Splits a job's stages into one chain per pass. A chain ends after each stage that is inexact or
// has a pass store. There is always at least one chain, and every pass store is followed by a
// chain, even if that chain has no stages.
std::vector<Chain> make_chains(const Stages& stages, const ImageShape& input,
                               std::optional<int64_t> halo);

}  // namespace halotile
