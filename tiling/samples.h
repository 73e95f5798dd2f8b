// Samples patches from all over an image and runs a chain of stages on them, so that the survey can
// choose values that apply to the whole image. The choice of patches depends only on the image,
// never on its file layout, the budget or the machine. Their number is bounded.
#pragma once

#include <functional>
#include <vector>

#include "core/host_buffer.h"
#include "io/read/input.h"
#include "tiling/control.h"
#include "tiling/tile_program.h"

namespace halotile {

inline constexpr int64_t kPatchSide = 256;

struct Samples {
  std::vector<Planes<float>> patches;  // A small image is a single patch.
  HostBuffer memory;
};

class Sampler {
 public:
  // Unlike a pass's chain, `chain` may have several inexact links. It runs on the CPU, without
  // feathering. `images` is the number of images among which the quota of patches is divided.
  Sampler(Layers input, const Chain& chain, int64_t images);
  // Samples just these patches, which have one size and may overlap.
  Sampler(Layers input, const Chain& chain, std::vector<Rect> chosen);

  size_t memory(int threads) const;
  size_t gdal_cache(int threads) const;  // Returns the bytes of memory() that are GDAL's cache.
  size_t sample_bytes() const;           // Returns the bytes that the samples keep afterwards.
  Samples take(int threads, const Control& control) const;

  // Calls `visit` with the input of each patch in turn, in stored form and without running the
  // chain.
  void visit_stored(int threads, const Control& control,
                    const std::function<void(const StoredTile&)>& visit) const;

 private:
  struct Found {
    Rect patch;
    StoredTile tile;  // The input pixels that the chain reads for this patch.
    Census census;
  };

  // Calls `use` once per round of sampling, with that round's patches that have valid pixels.
  void find_patches(const Control& control,
                    const std::function<void(const std::vector<Found>&)>& use) const;
  std::vector<Rect> patches_within_sources(int round) const;
  std::vector<Rect> patches(int round) const;
  void read(const std::vector<StoredTile>& tiles, const Control& control) const;

  Layers input_;
  TileProgram program_;
  Grid cells_;
  int64_t count_;
  std::vector<Rect> chosen_;
};

}  // namespace halotile
