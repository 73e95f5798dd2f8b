// Runs a recipe on one window of an image, with a bounded amount of reading.
#pragma once

#include "src/job/memory_job.h"
#include "src/survey/survey.h"

namespace halotile {

struct WindowRun {
  enum class Kind : std::uint8_t { restored, derived, map, points };

  Recipe recipe;  // The recipe with the values that the full job would choose.
  Kind kind = Kind::restored;
  std::shared_ptr<MemoryImage> image;  // Floats, rounded as the output's type would round them.
  std::vector<Point> points;
  // How this may differ from the full job's result. Empty if it is exact.
  std::string approximation;
};

WindowRun::Kind kind_of_result(const BoundRecipe& bound);

// Calls `use` with the recipe's result at the places that a survey samples.
void with_result_samples(Session& session, const BoundRecipe& bound,
                         const std::function<void(const std::vector<Planes<float>>&)>& use);

// Says how a result that is made from a part of the image differs from the full job's.
std::string caveat_of(const Recipe& recipe);

// Reads a window of `input` as floats. The input must already have been examined.
std::shared_ptr<MemoryImage> read_window(Session& session, const Input& input, const Rect& window);

WindowRun run_on_window(Session& session, const BoundRecipe& bound, const Rect& window);

// Estimates the least memory, in bytes, that run_on_window() needs.
size_t memory_for_window(Session& session, const BoundRecipe& bound, const Rect& window);

}  // namespace halotile
