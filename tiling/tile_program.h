// The work that a device does on one tile: unpack it to float32, run a chain's stages, and pack the
// result.
#pragma once

#include "core/encoding.h"
#include "kernels/convert/census.h"
#include "tiling/chain.h"

namespace halotile {

// Rounds a buffer's size up so that a buffer placed after it is aligned on any device.
constexpr size_t aligned_bytes(size_t bytes) { return round_up(static_cast<int64_t>(bytes), 256); }

// The buffer sizes needed by the largest tile of a pass.
struct TileNeeds {
  Size input;
  size_t input_bytes = 0;  // This and output_bytes count the stored form, as copied to a GPU.
  size_t output_bytes = 0;
  size_t cpu_work_bytes = 0;
  size_t gpu_work_bytes = 0;
};

class TileProgram {
 public:
  // `largest` is the size of the largest result that run() will be asked for.
  TileProgram(Chain chain, Encoding input, Encoding output, Size largest);

  const Chain& chain() const { return chain_; }
  const Encoding& input() const { return input_; }
  const Encoding& output() const { return output_; }
  TileNeeds needs() const;

  // Computes `to` from `from`, which must cover chain().reads(to.rect). Both tiles and `work` must
  // be in the memory of the queue's device.
  void run(const StoredTile& from, const Census& census, const StoredTile& to, std::byte* work,
           Queue queue) const;

 private:
  struct Workspace;
  Planes<float> produce(Workspace& space, size_t links, const Rect& wanted, const Rect& room) const;
  size_t work_bytes(bool on_gpu) const;

  Chain chain_;
  Encoding input_;
  Encoding output_;
  Size largest_;
  Size largest_input_;
  int64_t alpha_margin_ = 0;
  int64_t alpha_floats_ = 0;
  // The size of each of the two buffers that the stages alternately read and write.
  int64_t buffer_floats_ = 0;
  std::vector<Link::Extents> largest_extents_;
};

}  // namespace halotile
