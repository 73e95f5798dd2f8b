// Makes a small copy of an image of any size, or of a part of it, with a bounded amount of reading.
#pragma once

#include "io/read/memory_image.h"
#include "src/job/session.h"

namespace halotile {

struct Overview {
  MemoryImage image;   // The requested bands, as floats.
  std::string source;  // "whole", "overviews" or "blocks".
  double share = 1;    // The fraction of the image's blocks that was read, if `source` is "blocks".
};

// Returns a thumbnail of the whole image.
Overview make_overview(const Input& input, const std::vector<int>& bands, Session& session);

// Returns `region` with one pixel for each square of `step` pixels. The step is at least 2.
Overview make_overview(const Input& input, const std::vector<int>& bands, Session& session,
                       const Rect& region, int64_t step);

// Returns the least memory, in bytes, that a thumbnail needs.
size_t memory_for_overview(const Input& input);

}  // namespace halotile
