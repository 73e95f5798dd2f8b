// Decides whether a file is an image, and which extension the output for it should have.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/write/vector_file.h"

namespace halotile {

// Returns whether the name is that of a sidecar: a file that only describes another file.
bool is_sidecar(const std::filesystem::path& path);

// Returns whether the extension is that of a text or a table.
bool is_document(const std::filesystem::path& path);

bool has_image_extension(const std::filesystem::path& path);

// Returns whether a file is meant to be an image. A known extension decides, so that a damaged
// image still counts. Otherwise the file's contents do.
bool is_meant_as_image(const std::filesystem::path& path);

// Returns the driver of a file that has a header beside it and no extension of its own to go by, as
// an ENVI cube has. Returns "" for any other file.
std::string driver_by_header(const std::filesystem::path& path);

// Chooses the extension of each output of a batch.
struct ExtensionRule {
  std::string given;
  std::string format;
  std::optional<Geometry> vectors;  // Unset if the result is an image.
  bool floats = false;
  bool map = false;  // The result is an edge map, which a lossy format would spoil.

  bool has_variable = false;  // --variable is given.

  // Returns the output's extension for an input whose extension is `own`. By default it is `own`,
  // if that is a common format which suits the result. Throws a UsageError if `given` or `format`
  // names no format that can be written for the result.
  std::string for_output_of(const std::string& own) const;
};

}  // namespace halotile
