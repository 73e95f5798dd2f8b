// Reads from a HEIF file's boxes what libheif 1.15 tells only after decoding the picture.
#pragma once

#include <cstdint>
#include <string_view>

namespace halotile {

// Returns whether the picture `item` of `file` is coded without colour.
bool is_monochrome_heif(std::string_view file, std::uint32_t item);

}  // namespace halotile
