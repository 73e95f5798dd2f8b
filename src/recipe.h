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
  // Checked values, by parameter: as the user gave them, and as a survey or a file has filled in.
  std::map<std::string, std::string> given;
  std::map<std::string, std::string> found;
  std::map<std::string, std::string> files;  // Those of the given values that name a file.

  // Those and the defaults, of the parameters that have a meaning.
  Arguments arguments() const;
};

struct Recipe {
  std::vector<Step> steps;

  // Throws a UsageError if it cannot follow the last step.
  void append(Step step);

  std::string as_asked() const;
  std::string resolved() const;  // With every value spelled out, so that it needs no file.
  std::string brief() const;     // The same, but with files by their names.
  std::string operations(size_t first_step = 0) const;  // Their names alone.
  std::vector<std::string> files() const;
  std::optional<PointRule> points() const;  // If that is what it makes.

  // The same recipe with its automatic values chosen. Each step's survey sees what the steps before
  // it make.
  Recipe settled(Survey& survey) const;

  // Of a recipe that is settled. `shape` is what the first step gets.
  Stages make_stages(ImageShape shape, size_t first_step = 0) const;
};

// Throws a UsageError for a value that is wrong, unknown or missing.
Step make_step(const Operation& operation, const std::map<std::string, std::string>& values);

// The text splits like shell words, and into steps at each lone "!". "@FILE" is the recipe that
// made that earlier output.
Recipe parse_recipe(const std::string& text);

// The recipe with each of `values` for one parameter: "weight", "deblur.weight", or "2.weight" for
// that of the second step.
std::vector<Recipe> parse_sweep(const std::string& text, const std::string& name,
                                const std::vector<std::string>& values);

}  // namespace halotile
