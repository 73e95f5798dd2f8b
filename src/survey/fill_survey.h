// Recognises fill that no tag declares, such as a collar of zeros or the gaps between scan lines.
//
// Fill meets the data at a cliff: the pixel beside it is as bright as those further on. True zeros,
// such as deep shadow, are the end of a slope or lie within the noise.
#pragma once

#include <optional>

#include "src/survey/survey.h"

namespace halotile {

// Looks at patches on a lattice that includes the image's corners and sides. The fill value is
// zero, or the lowest value if that is negative.
std::optional<Fill> find_fill(const Input& input, const ImageShape& shape,
                              const Survey::Means& means);

}  // namespace halotile
