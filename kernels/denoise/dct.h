// Denoising by a sliding 8 x 8 DCT, in two rounds. The first drops every coefficient under 2.7 of
// its noise's deviations. The second scales each by the Wiener gain that the first's result
// implies. In both, a pixel is the mean of the 64 blocks that hold it, and a block counts for less
// the more noise it lets through.
//
// Bands that are given together are first decorrelated, by a DCT across them. Holes are filled with
// the mirror image of the valid pixels beside them, as the image's edge is.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/gpu.h"
#include "core/plane.h"
#include "kernels/noise/noise.h"

namespace halotile {

// Seven pixels for each round, and seven to fill holes.
inline constexpr int64_t kDctReach = 21;

inline constexpr int kMaxDctBands = 16;

// One of the decorrelated planes.
struct DctComponent {
  std::vector<float> shares;  // Of each band.
  float noise = 0;
  std::array<float, 8> profile{};  // As noise_profile().
};

std::vector<DctComponent> dct_components(std::span<const Noise> bands, double correlation);

struct DctDenoise {
  Planes<const float> input;  // The output, grown by the reach.
  Planes<float> output;
  std::span<const DctComponent> components;  // In host memory.
  bool holes = false;                        // If false, no input pixel is invalid.
  std::byte* scratch = nullptr;
};

std::size_t dct_scratch_bytes(Size output, int bands, bool on_gpu);

void run_dct_denoise(const DctDenoise& task, Queue queue);

}  // namespace halotile
