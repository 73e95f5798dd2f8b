// A recipe: operations with their values, as in "denoise --weight 40 ! blur --sigma 2".
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/write/vector_file.h"
#include "src/recipe/operation.h"

namespace halotile {

inline constexpr size_t kMaxSteps = 64;

// Parameter values as text, keyed by the parameter's name.
using Texts = std::map<std::string, std::string>;

// One operation of a recipe.
struct Step {
  const Operation* operation = nullptr;
  Values values;  // The user's values, the defaults, and the values that a survey has chosen.
  Texts given;    // The values that the user gave.
  Texts files;    // The entries of `given` that name a file.

  // Returns the step's values, without those that `only_with` or `not_with` rules out.
  Arguments arguments() const;
};

struct Recipe {
  std::vector<Step> steps;
  bool is_settled = false;  // Whether every automatic value has been chosen.
  // The number of leading steps that have already been applied to the input.
  size_t applied_steps = 0;
  bool makes_lines = false;  // Whether the last step's result is traced. See for_output().

  // Adds a step. Throws a UsageError if the last step makes points, since nothing can follow it.
  void append(Step step);

  // Returns the recipe as text, with only the values that the user gave.
  std::string as_asked() const;
  // Returns the recipe as text with every value spelled out, including matrices that came from
  // files (except a sensing matrix, which is too large).
  std::string resolved() const;
  // Like resolved(), but a value that came from a file appears as the file's name, and details
  // are left out.
  std::string brief() const;
  // Like resolved(), but the text is the same in every release that computes the same result.
  std::string for_fingerprint() const;
  std::string operations() const;  // Returns the names of the steps that are still to be applied.
  std::vector<std::string> files() const;

  // Returns a copy that makes lines if it can, and if the output's name or format asks for them.
  Recipe for_output(const std::string& path, const std::string& format) const;

  std::optional<Geometry> geometry() const;  // Returns nullopt if the result is an image.
  std::optional<PointRule> points() const;

  bool picks_values() const;  // Whether every step does. See Operation::picks_values.

  std::optional<Matrix> psf() const;  // Returns that of the last step which has one.

  // Returns a copy with the automatic values chosen. Each step's survey sees the result of the
  // steps before it.
  Recipe settled(Survey& survey) const;

  // Returns the stages for an input of the given shape. The recipe must be settled.
  Stages make_stages(ImageShape shape) const;
};

// The functions below throw a UsageError for a value that is wrong, unknown or missing.

Step make_step(const Operation& operation, const Texts& texts);

// Splits `text` into words as a shell does, and into steps at each lone "!". The text "@FILE"
// stands for the recipe that made the earlier output FILE.
Recipe parse_recipe(const std::string& text);

// These two functions read stored text, which may come from a release that had fewer parameters.
// The first parses a resolved recipe. The second restores the values that a survey chose for one
// step.
Recipe parse_stored_recipe(const std::string& text);
void restore_values(Step& step, const Texts& stored);

// Returns one recipe for each of `values`, with the parameter `name` set to that value. `name` has
// the form "weight", "deblur.weight", or "2.weight" for the second step's weight.
std::vector<Recipe> parse_sweep(const std::string& text, const std::string& name,
                                const std::vector<std::string>& values);

}  // namespace halotile
