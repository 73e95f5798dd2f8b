// What the readers and writers of tags share: big-endian numbers, and making room in a file.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "io/disk/file.h"

namespace halotile {

// Bytes beyond the end are left out.
inline size_t number_at(std::string_view bytes, size_t at, size_t count) {
  size_t value = 0;
  for (const char byte : bytes.substr(std::min(at, bytes.size()), count)) {
    value = value << 8U | static_cast<unsigned char>(byte);
  }
  return value;
}

inline std::string big_endian(size_t value, size_t count) {
  std::string bytes;
  while (count-- > 0) bytes += static_cast<char>(value >> (8 * count));
  return bytes;
}

// Moves the rest of the file in place, so that no second copy is needed.
void insert_bytes(const File& file, size_t at, const std::string& bytes);

}  // namespace halotile
