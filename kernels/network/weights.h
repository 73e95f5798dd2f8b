// The networks' weights, which are built into the program.
#pragma once

#include <cstdint>
#include <string>

#include "core/gpu.h"

namespace halotile {

// Deblurring has a network for its first round, and one for the later rounds.
enum class Network : std::uint8_t { measured, photo, deblur, deblur_later, retouch };

// Returns the start of a SHA-256 digest of the weights. The two denoising networks share theirs,
// and so do the two deblurring networks.
std::string weights_digest(Network network);

// The deblurring networks' weights are followed by numbers for the filters around them.
inline constexpr int kDeblurNumbers = 71;
float deblur_number(int index);

namespace unet {

// Returns one weight of a layer, as it was trained.
float weight_of(Network network, int layer, int output, int row, int column, int input);

// The CPU multiplies by matrices in panels of this many outputs, or fewer if a layer has fewer.
inline constexpr int kPanel = 32;

// Returns a layer's weights for the CPU, in the order (matrix, panel, input, output). A 3 x 3 layer
// has the matrices of winograd.h, and the others have one.
const float* cpu_weights(Network network, int layer);

// Returns a layer's weights in the GPU's memory, as float16 fragments for its matrix instructions,
// in the order (panel, column, 16 inputs, row, 16 outputs, lane). The outputs of a panel are
// shuffled, so that each lane ends up with adjacent channels.
const void* gpu_weights(Network network, int layer, Queue queue);

}  // namespace unet
}  // namespace halotile
