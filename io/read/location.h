// Decides how to reach an input: on a disk, in parts from a server, or as a local copy.
#pragma once

#include <string>

#include "io/read/input.h"

namespace halotile {

// Returns an Input with only its path, source, download and first version.
Input located(const std::string& name);

}  // namespace halotile
