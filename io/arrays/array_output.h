// Writes a result as an array of a netCDF file or a Zarr store.
//
// If the result can take the place of the input's array, the output is a copy of the input's whole
// file with those values replaced. Otherwise it is a new file (array_frame.h).
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "core/rect.h"
#include "io/arrays/array_source.h"

namespace halotile {

struct Input;
struct Result;
struct Target;

struct ArrayPlan {
  std::optional<ArraySource> source;  // Empty if the result has no dimensions to inherit.
  Rect part;                          // The rectangle of the source's image that the result covers.
  bool is_derived = false;
  bool replaces_values = false;
  size_t memory = 0;
};

// Returns how to write the result, whose encoding and options `target` already has. Throws a
// UsageError if an array cannot hold it.
ArrayPlan plan_array(const Input& input, const Result& result, Target& target);

void write_array(const std::filesystem::path& staging, const std::filesystem::path& path,
                 const Target& target, const std::function<void(double)>& progress);

}  // namespace halotile
