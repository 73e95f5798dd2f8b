// Decides what a batch does with each file that it has found, and which files form a product.
#pragma once

#include "src/batch/finder.h"

namespace halotile {

// The items still have their inputs' extensions.
Listing sort_files(const std::vector<FoundFile>& files, const BatchOptions& batch);

}  // namespace halotile
