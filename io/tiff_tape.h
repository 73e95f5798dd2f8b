// A local TIFF that one or more of its images add to.
#pragma once

#include "io/file.h"

namespace halotile {

struct TiffTape {
  File file;
  std::uint64_t end = file.size();
  bool miming = false;  // Writing then only moves the end.
};

}  // namespace halotile
