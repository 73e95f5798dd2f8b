// Measures how much dust and how many scratches a photo has.
#pragma once

#include "src/survey/survey.h"

namespace halotile {

// Returns the share of the sampled squares, 64 pixels wide, in which something is plainly damage.
// Dust is everywhere, while a rope or a twig that looks like a scratch is in only a few.
double plainly_damaged_share(Survey& survey, double white);

}  // namespace halotile
