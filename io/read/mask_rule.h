// Which pixels of a mask file mark invalid pixels.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace halotile {

// With neither bits nor classes, a pixel is invalid where the file is zero.
struct MaskRule {
  std::string file;
  std::vector<std::int64_t> bits;     // Invalid where any of these is set. The lowest is 0.
  std::vector<std::int64_t> classes;  // Invalid where the value is one of these.
  std::vector<int> bands = {1};       // Invalid where any of these bands says so.
};

}  // namespace halotile
