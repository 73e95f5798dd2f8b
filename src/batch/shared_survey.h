// Chooses one set of automatic values for many images.
#pragma once

#include "src/batch/inputs.h"
#include "src/job/session.h"

namespace halotile {

// Samples a bounded number of inputs, spread evenly over the list.
class SharedSurvey {
 public:
  SharedSurvey(const Recipe& recipe, const std::vector<const Item*>& items, Session& session);

  const Recipe& recipe() const { return recipe_; }

  // Throws a JobError if `input` differs in kind (such as band count or pixel type) from the inputs
  // that were surveyed, because the shared values would not mean the same for it.
  void check(const Input& input) const;

 private:
  std::string kind_of(const Input& input) const;

  Recipe recipe_;
  std::string kind_;
};

}  // namespace halotile
