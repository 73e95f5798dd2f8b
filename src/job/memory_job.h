// Jobs whose result stays in memory, for arrays and previews.
#pragma once

#include "io/read/memory_image.h"
#include "src/job/render.h"

namespace halotile {

struct MemoryResult {
  Summary summary;
  std::shared_ptr<MemoryImage> image;  // Null if the recipe makes points.
  std::vector<Point> points;
  bool is_derived = false;  // See ImageShape::derived.
};

struct MemoryTerms {
  // How the result is stored. The default is the encoding that a file would get, except that there
  // is a mask for each band if the input has several masks.
  std::optional<Encoding> encoding;
  std::optional<Rect> window;  // Defaults to --window.
  bool counted = false;        // Whether the result counts against the job's memory limit.
  // For points: the height of a peak known to lie outside the input. The threshold is relative to
  // this value unless the input has a higher peak.
  float least_greatest = 0;
};

// Returns a destination that fills in `result`, except for its summary.
std::unique_ptr<Destination> memory_destination(const Options& options, const BoundRecipe& bound,
                                                const MemoryTerms& terms, MemoryResult& result);

MemoryResult render_to_memory(Session& session, const BoundRecipe& bound, const MemoryTerms& terms);

// Binds and renders in a session of its own.
MemoryResult run_in_memory(const Recipe& recipe, Input input, const Options& options);

}  // namespace halotile
