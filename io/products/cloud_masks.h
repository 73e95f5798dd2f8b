// Finds the quality band that marks the clouds in a product's image.
#pragma once

#include <string>

#include "io/read/mask_rule.h"

namespace halotile {

// Returns the rule that hides clouds and their shadows in the band file `path`. Throws a JobError
// if no quality band lies where its product would have one.
MaskRule cloud_mask_for(const std::string& path);

}  // namespace halotile
