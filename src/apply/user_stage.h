// The stage that hands a tile to a caller's function in its stored type, and keeps every bit of the
// result.
#pragma once

#include "src/apply/user_function.h"
#include "tiling/stage.h"

namespace halotile {

// It must be its job's only stage.
std::shared_ptr<const Stage> user_stage(UserFunction function, const ResultKind& result,
                                        const ImageShape& input);

}  // namespace halotile
