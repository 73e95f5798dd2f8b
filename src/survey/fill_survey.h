// Recognises fill that no tag declares, such as a collar of zeros or the gaps between scan lines.
#pragma once

#include <optional>

#include "src/survey/survey.h"

namespace halotile {

// Looks at patches on a lattice that includes the image's corners and sides. The fill value is
// zero, the lowest value if that is negative, or the type's highest.
std::optional<Fill> find_fill(const Input& input, const ImageShape& shape,
                              const Survey::Means& means);

}  // namespace halotile
