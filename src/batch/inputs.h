// Turns a batch's files, folders, globs and lists into its inputs, and names their outputs.
#pragma once

#include "src/batch/batch.h"

namespace halotile {

struct Item {
  std::string input;
  std::string name;  // Of its output, from the folder --to.
};

struct Listing {
  std::vector<Item> items;  // In the order of their names.
  int64_t ignored = 0;
};

// Throws a UsageError if there is no input, or if two would have one output, or one would be an
// output.
Listing list_inputs(const std::vector<std::string>& words, const Recipe& recipe,
                    const BatchOptions& batch, const OutputOptions& output);

}  // namespace halotile
