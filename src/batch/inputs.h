// Turns a batch's files, folders, globs and lists into its inputs, and names their outputs.
#pragma once

#include "src/batch/batch.h"
#include "tiling/chain.h"

namespace halotile {

// Expands `words` into a listing. Throws a UsageError if there are no inputs, if two inputs would
// have the same output, or if an output would overwrite an input.
Listing list_inputs(const std::vector<std::string>& words, const Recipe& recipe,
                    const BatchOptions& batch, const Options& options);

// Returns the recipe's chains for an 8-bit grey image, or none if it cannot run on such an image.
std::vector<Chain> usual_chains(const Recipe& recipe);

}  // namespace halotile
