// Encodes the codestream of a lossless JPEG 2000 on a GPU, tile by tile.
#pragma once

#include <filesystem>

#include "io/codec/staged_pixels.h"
#include "io/write/target.h"

namespace halotile {

// Returns the seconds that a GPU would save one core for each pixel, or 0 if it cannot make the
// codestream that the target's options ask for.
double jpeg2000_gpu_saving(const Target& target);

// Throws a GpuError if the GPU fails.
void encode_jpeg2000(const std::filesystem::path& path, const StagedPixels& pixels,
                     const Target& target, int gpu);

}  // namespace halotile
