// A recipe: operations with their options, as in "denoise --weight 40 ! blur --sigma 2".
#pragma once

#include <map>
#include <string>
#include <vector>

#include "src/operation.h"

namespace halotile {

inline constexpr size_t kMaxSteps = 64;

struct Step {
  const Operation* operation = nullptr;
  std::map<std::string, std::string> given;  // Checked values, by parameter.

  // Those and the defaults.
  Arguments arguments() const;
};

struct Recipe {
  std::vector<Step> steps;

  std::string as_asked() const;
  std::string resolved() const;  // With every parameter spelled out.
  Stages make_stages(ImageShape shape) const;
};

// Throws a UsageError for a value that is wrong, unknown or missing.
Step make_step(const Operation& operation, const std::map<std::string, std::string>& values);

// The text splits like shell words, and into steps at each lone "!". "@FILE" is the recipe that
// made that earlier output.
Recipe parse_recipe(const std::string& text);

}  // namespace halotile
