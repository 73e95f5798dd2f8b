// A place where one tile at a time is computed: a CPU thread's buffers, or a CUDA stream with its.
#pragma once

#include <functional>
#include <memory>

#include "tiling/tile_program.h"
#include "tiling/timeline.h"

namespace halotile {

class Lane {
 public:
  virtual ~Lane() = default;

  // Host memory for a tile in its stored form, before and after.
  virtual std::byte* input() const = 0;
  virtual std::byte* output() const = 0;

  // Computes `to`, which is at output(), from `from`, which is at input(). Returns when it is
  // there.
  virtual void run(const TileProgram& program, const StoredTile& from, const Census& census,
                   const StoredTile& to) = 0;
};

// Starts a GPU, and hands over up to `streams` lanes on it, each as soon as it is ready. A GPU that
// is short of memory gets fewer, and a GpuError if none. Only a build with CUDA defines this.
void start_gpu_lanes(int gpu, int streams, const TileNeeds& needs, Timeline& timeline,
                     const std::function<void(std::unique_ptr<Lane>)>& hand_over);

}  // namespace halotile
