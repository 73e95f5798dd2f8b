// Turns a batch's files, folders, globs and lists into its inputs, and names their outputs.
#pragma once

#include "src/batch/batch.h"
#include "tiling/chain.h"

namespace halotile {

// Throws a UsageError if there is no input, or if two would have one output, or one would be an
// output.
Listing list_inputs(const std::vector<std::string>& words, const Recipe& recipe,
                    const BatchOptions& batch, const OutputOptions& output);

// Its chains for 8-bit grey, or none if it is for another kind of image.
std::vector<Chain> usual_chains(const Recipe& recipe);

}  // namespace halotile
