// The record of how an output was made: the JSON in its metadata item HALOTILE_JOB.
#pragma once

#include <string>

#include "io/input.h"
#include "src/options.h"
#include "src/recipe.h"
#include "tiling/engine.h"

namespace halotile {

inline constexpr const char* kJobRecordItem = "HALOTILE_JOB";

// Rises only when a reader of the earlier version would misread the new one.
inline constexpr int kJobRecordVersion = 1;

std::string make_job_record(const Recipe& recipe, const Options& options, const Input& input,
                            const JobPlan& plan, const Devices& devices);

// The recipe that made the output at `path`, with every value spelled out.
std::string recorded_recipe(const std::string& path);

}  // namespace halotile
