// Inspects an input's stored values before they are converted to float32. It finds each band's
// origin (the offset that is subtracted from a type wider than float32) and the bands that are
// nearly empty. Like a survey, it uses samples that depend on the image alone.
#pragma once

#include <vector>

#include "src/survey/survey.h"

namespace halotile {

// Fills in the input's origins and sparse bands, if the chains need them, and returns whether it
// found any. An input that has already been examined is left alone, and the result is false. If
// `means.control.keeps_digits` is set, throws a PrecisionError if float32 would lose significant
// digits of the samples.
bool examine(Input& input, const std::vector<Chain>& chains, const Survey::Means& means);

// Shows `visit` the sampler's patches of `input` as they are stored. Damage in a local file only
// ends the visit, since it may lie outside the job's window.
void visit_samples(const Input& input, const Sampler& sampler, const Survey::Means& means,
                   const std::function<void(const StoredTile&)>& visit);

}  // namespace halotile
