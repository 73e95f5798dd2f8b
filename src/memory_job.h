// Jobs whose result stays in memory, for arrays and previews.
#pragma once

#include "io/memory_image.h"
#include "src/job.h"

namespace halotile {

struct MemoryResult {
  Summary summary;
  std::shared_ptr<MemoryImage> image;  // Null if the recipe makes points.
  std::vector<Point> points;
};

struct MemoryTerms {
  // By default the result is stored as a file would store it, but with a mask for each band if
  // the input has any.
  std::optional<Encoding> encoding;
  bool counted = false;      // The result counts against the job's memory.
  bool settled = false;      // The recipe leaves nothing to a survey.
  float least_greatest = 0;  // For points: a peak that is known to lie outside the input.
};

// The result is that of --window.
MemoryResult run_in_memory(const Recipe& recipe, Input input, const Options& options,
                           const MemoryTerms& terms = {});

}  // namespace halotile
