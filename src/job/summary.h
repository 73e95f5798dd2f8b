// The summary of a job: what it chose, and what it did.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/warning.h"
#include "io/disk/checksum.h"
#include "src/recipe/recipe.h"
#include "tiling/engine.h"

namespace halotile {

struct Summary {
  Recipe recipe;
  std::string input;
  std::string output;
  std::string format;
  Size size;
  int64_t pages = 1;
  int bands = 0;  // Including alpha.
  PixelType type = PixelType::uint8;
  struct Vectors {
    std::string noun;  // "point" or "line".
    int64_t count = 0;
  };
  std::optional<Vectors> vectors;  // Set if the output has these, rather than bands.
  CheckedRange checked_range;      // The part of the output file whose checksum is already known.

  Devices devices;
  JobPlan plan;
  size_t planned_memory = 0;
  std::uint64_t most_disk = 0;

  std::vector<PassReport> reports;  // One for each pass. Empty in a dry run.
  double open_seconds = 0;
  double survey_seconds = 0;
  double pass_seconds = 0;
  double commit_seconds = 0;
  size_t peak_memory = 0;  // Peak resident bytes of the whole process.
  Warnings warnings;

  double seconds() const { return open_seconds + survey_seconds + pass_seconds + commit_seconds; }

  // Sets the total time. Any time not spent in the survey, the passes or the commit counts as
  // opening.
  void set_total_seconds(double total) { open_seconds += total - seconds(); }
};

}  // namespace halotile
