// A local TIFF that one or more of its images add to.
#pragma once

#include "io/file.h"

namespace halotile {

struct TiffTape {
  File file;
  std::uint64_t end = file.size();
  bool miming = false;  // Writing then only moves the end.

  void append(std::span<const std::byte> bytes) {
    if (!miming) file.write(end, bytes);
    end += bytes.size();
  }
};

}  // namespace halotile
