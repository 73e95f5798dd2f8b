// Turns stored pixels into the floats that can be shown.
#pragma once

#include "io/read/memory_image.h"

namespace halotile {

// Returns `part` of the image's bands, with NaN for each invalid pixel. The values are relative to
// the origins of the encoding.
MemoryImage unpacked(const MemoryImage& stored, const Rect& part);

}  // namespace halotile
