// Finds an image's stripes, from swaths that cross all of its columns or all of its rows.
#pragma once

#include <utility>
#include <vector>

#include "kernels/repair/stripe_fit.h"
#include "src/survey/survey.h"

namespace halotile {

// Returns the values to which the image is clipped, or NaNs.
std::pair<float, float> clipping_of(const ImageShape& shape);

// Returns each band's stripes. A survey without pixels finds none.
std::vector<Stripes> find_stripes(Survey& survey, bool in_rows);

}  // namespace halotile
