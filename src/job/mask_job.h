// The job that --save-mask adds to another.
#pragma once

#include <string>
#include <vector>

#include "src/job/session.h"
#include "src/recipe/recipe.h"

namespace halotile {

class MaskJob {
 public:
  // Throws unless the mask can be written. `others` are the files of the main job.
  MaskJob(const Recipe& recipe, Input input, const Options& options,
          const std::vector<std::string>& others);

  void write() const;

 private:
  std::string path_;
  Recipe recipe_;  // Ends with the step that finds the damage.
  Input input_;
  Options options_;
};

}  // namespace halotile
