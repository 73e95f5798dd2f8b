// Reads planes whose stored bits must be flipped, as the signs of a Lab TIFF's a and b must.
#pragma once

#include <memory>
#include <vector>

#include "io/read/chunk_reader.h"

namespace halotile {

// Flips the given bits of each plane. The type is uint8 or uint16.
void flip_bits(const RawPlanes& planes, const std::vector<unsigned>& bits);

std::shared_ptr<ChunkReader> make_flipped_reader(std::shared_ptr<ChunkReader> stored,
                                                 std::vector<unsigned> bits);

}  // namespace halotile
