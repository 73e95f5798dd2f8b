// Binds a recipe to one input by choosing its automatic values. This is the first half of every
// job; render.h has the second.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "src/job/session.h"
#include "src/recipe/recipe.h"
#include "tiling/chain.h"

namespace halotile {

// A recipe with every value chosen for one input. Any window of its result can be rendered, any
// number of times. FrozenJob is its stored form.
struct BoundRecipe {
  Recipe recipe;
  Input input;
  std::vector<Chain> chains;  // One chain of stages for each pass.

  Warnings warnings;         // The survey's warnings, which the session has already reported.
  size_t survey_memory = 0;  // Peak bytes reserved to examine and survey the input.
  double survey_seconds = 0;

  // When part of the result already exists, as in a resumed or split job, these hold the tile sizes
  // and the kind of device that made it, so that the rest is consistent with it.
  std::vector<Size> grids;
  std::optional<bool> on_gpu;

  const ImageShape& result() const { return chains.back().output(); }

  // Returns whether computing any part of the result requires reading the whole image.
  bool needs_whole_image() const;
};

// Opens an input in the way that suits the recipe.
Input open_for(const Recipe& recipe, const std::string& name, InputOptions options);
// Allows complex pixels if the recipe takes them. open_for() does that too.
InputOptions reading_for(const Recipe& recipe, InputOptions options);

// Examines the input, then surveys it to choose the automatic values, unless the recipe already has
// them (`is_settled`).
BoundRecipe bind(Session& session, const Recipe& recipe, Input input);

// Like bind(), but with one survey over all `inputs`, which may differ only in size. The result is
// bound to the first input.
BoundRecipe bind_together(Session& session, const Recipe& recipe, std::vector<Input> inputs);

// Binds without reading any pixels, using placeholders for the automatic values. The result has the
// right shape, which is enough to reject an invalid call before any work is done.
BoundRecipe bind_blind(Session& session, const Recipe& recipe, Input input);

// Examines the input of a recipe from bind_blind(), as survey/examine.h describes, and for a
// restoration looks for fill. Returns whether that changed the result's shape. With `keeps_digits`,
// throws a PrecisionError if it finds that float32 would lose significant digits.
bool examine(Session& session, BoundRecipe& bound, bool keeps_digits = false);

// Calls `use` with a survey of `input`, which must already have been examined.
void with_survey(Session& session, const Input& input, const std::function<void(Survey&)>& use);

// Returns the description of `input` that stages work with.
ImageShape shape_of(const Input& input);

}  // namespace halotile
