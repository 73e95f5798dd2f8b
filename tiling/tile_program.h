// What a device does with one tile: unpack it, run a chain's stages on it, and pack the result.
#pragma once

#include "core/encoding.h"
#include "kernels/convert/census.h"
#include "tiling/chain.h"

namespace halotile {

// The room for one of several buffers in a row, on any device.
constexpr size_t aligned_bytes(size_t bytes) { return round_up(static_cast<int64_t>(bytes), 256); }

// What the largest tile of a pass takes.
struct TileNeeds {
  Size input;
  size_t input_bytes = 0;  // Both in stored form, as they cross the bus.
  size_t output_bytes = 0;
  size_t cpu_work_bytes = 0;
  size_t gpu_work_bytes = 0;
};

class TileProgram {
 public:
  // For results of up to `largest` pixels.
  TileProgram(Chain chain, Encoding input, Encoding output, Size largest);

  const Chain& chain() const { return chain_; }
  const Encoding& input() const { return input_; }
  const Encoding& output() const { return output_; }
  TileNeeds needs() const;

  // `from` covers chain().reads(to.rect). Both, and `work`, are in the memory of the queue's
  // device.
  void run(const StoredTile& from, const Census& census, const StoredTile& to, std::byte* work,
           Queue queue) const;

 private:
  struct Workspace;
  Planes<float> produce(const Workspace& space, size_t links, const Rect& wanted,
                        const Rect& room) const;
  size_t work_bytes(bool on_gpu) const;

  Chain chain_;
  Encoding input_;
  Encoding output_;
  Size largest_;
  Size largest_input_;
  int64_t alpha_margin_ = 0;
  int64_t alpha_floats_ = 0;
  int64_t buffer_floats_ = 0;  // Of each of the two that the stages read and write in turn.
  std::vector<Link::Extents> largest_extents_;
};

}  // namespace halotile
