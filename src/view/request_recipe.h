// Reads the recipe that the page asks for. A request can name no file.
#pragma once

#include "core/error.h"
#include "src/recipe/recipe.h"
#include "src/report/json.h"

namespace halotile::view {

// Tells the page which control a refusal belongs to. An empty name stands for the whole step.
class ControlError : public UsageError {
 public:
  ControlError(size_t its_step, std::string its_name, const std::string& message)
      : UsageError("{}", message), step(its_step), name(std::move(its_name)) {}

  size_t step;
  std::string name;
};

// `steps` is an array of objects with an `operation` and the texts of the values that are `given`.
// The files that `first` names may be named again, for the same parameters.
Recipe recipe_in(const Json& steps, const Recipe& first);

// Throws `error` as a ControlError if its message names a step of `recipe`.
void blame_control(const UsageError& error, const Recipe& recipe);

// Returns `recipe` with the values that `settled` has for its automatic ones, so that it needs no
// survey. Both have the same operations.
Recipe with_values_of(const Recipe& settled, Recipe recipe);

}  // namespace halotile::view
