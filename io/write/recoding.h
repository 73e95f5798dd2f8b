// Plans the changes of value that an output needs: another depth, or sRGB in place of CMYK or Lab.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/encoding.h"
#include "io/colour/to_srgb.h"

namespace halotile {

struct Input;
struct OutputOptions;
struct Result;
struct Target;

// The steps from a pass's result to the output's values, in order. Any of them may be empty.
struct Recoding {
  Encoding from;  // The pass delivers these floats, so that values are rounded only once.
  std::shared_ptr<const ToSrgb> to_srgb;
  std::vector<float> gains;       // For each band of the output.
  std::vector<unsigned> flipped;  // The bits to flip in each stored plane.
};

// Returns the recoding, if one is needed. Changes `input`, `result` and the target's description to
// what they would be if the input had the new values. Throws a UsageError if --depth has no
// meaning.
std::optional<Recoding> plan_recoding(const OutputOptions& options, Input& input, Result& result,
                                      Target& target);

}  // namespace halotile
