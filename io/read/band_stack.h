// Reads files of one band each, on the same grid, as a single image.
#pragma once

#include <vector>

#include "io/read/input.h"

namespace halotile {

// Returns whether the two can be bands of one stack.
bool can_stack(const Input& one, const Input& other);

// The stack has the mask of the first band.
Input open_stack(const std::vector<Input>& bands);

}  // namespace halotile
