// Cuts a job that needs the whole image, such as `edges` or `corners`, in two. The first half is an
// image of which any window can be computed by itself. The second half reads all of that.
#pragma once

#include "src/job/bind.h"

namespace halotile {

struct FirstHalf {
  BoundRecipe bound;
  Encoding encoding;  // This holds its result exactly.
};

FirstHalf first_half(BoundRecipe whole);

// `made` is the first half's result. The destination must be chosen for `whole`.
BoundRecipe second_half(BoundRecipe whole, const Input& made);

}  // namespace halotile
