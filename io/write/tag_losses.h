// Compares a photo's tags with the table of formats, so that none is dropped in silence.
#pragma once

#include "io/write/target.h"

namespace halotile {

// Adds a warning to the target for each kind of tag that its format cannot hold, and drops a
// profile that the format's other tags imply.
void fit_tags_to_format(Target& target, const CreationOptions& options, const Encoding& encoding);

}  // namespace halotile
