// A caller's function as a recipe of one step, `apply`. That operation is in no list, so no record
// can make halotile run anything but its own code.
#pragma once

#include "src/apply/user_function.h"
#include "src/job/options.h"
#include "src/recipe/recipe.h"

namespace halotile {

class UserStep {
 public:
  // `open` gives the job's input, and is called only if the kind of result must be found out.
  // Throws a UsageError if a setting is invalid.
  UserStep(UserFunction function, Options options, std::function<Input()> open);
  UserStep(const UserStep&) = delete;
  UserStep& operator=(const UserStep&) = delete;

  // The recipe, its copies and a job's summary are valid for as long as this object is.
  const Recipe& recipe() const { return recipe_; }
  const Options& options() const { return options_; }

 private:
  ResultKind result_kind();

  UserFunction function_;
  Options options_;
  std::function<Input()> open_;
  Operation operation_;
  Recipe recipe_;
};

}  // namespace halotile
