// Describes operations and recipes to the page, which builds its controls from them.
#pragma once

#include "src/recipe/recipe.h"
#include "src/report/json.h"

namespace halotile::view {

Json describe_operations();

// Returns each step's operation, the texts of the values that were `given`, the `values` that it
// has, and the parameter that is its main `dial`.
Json describe_steps(const Recipe& recipe);

// The words of the command line that a job needs besides its recipe and its output.
struct JobWords {
  std::string input;
  std::vector<std::string> options;
};

// Returns a command for a shell. `spelled` is the recipe's text.
std::string command_for(const Recipe& recipe, const std::string& spelled, const JobWords& words);

}  // namespace halotile::view
