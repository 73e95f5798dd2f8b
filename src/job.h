// A job, from an input file to an output file: open -> survey -> plan -> pass, pass, ... -> commit.
#pragma once

#include <string>
#include <vector>

#include "src/options.h"
#include "src/recipe.h"
#include "tiling/engine.h"

namespace halotile {

// What a job chose and did. A dry run has no reports.
struct Summary {
  Recipe recipe;
  std::string input;
  std::string output;
  std::string format;
  Size size;
  int bands = 0;  // With alpha.
  PixelType type = PixelType::uint8;

  Devices devices;
  JobPlan plan;
  size_t planned_memory = 0;
  std::uint64_t most_disk = 0;

  std::vector<PassReport> reports;
  double open_seconds = 0;
  double survey_seconds = 0;
  double pass_seconds = 0;
  double commit_seconds = 0;
  size_t peak_memory = 0;  // Of the whole process.
  std::vector<std::string> warnings;

  double seconds() const { return open_seconds + survey_seconds + pass_seconds + commit_seconds; }
};

// Throws a UsageError, a JobError or Interrupted, and then nothing new is under the output's name.
Summary run(const Recipe& recipe, const std::string& input, const std::string& output,
            const Options& options = {});

// The same for an input that `open` makes.
Summary run(const Recipe& recipe, const std::function<Input()>& open, const std::string& output,
            const Options& options);

}  // namespace halotile
