// Expands a batch's files, folders, globs and lists into the files that they stand for.
#pragma once

#include "src/batch/batch.h"

namespace halotile {

struct FoundFile {
  std::string input;
  std::string name;          // Its path from the folder or the first wildcard.
  bool is_named = false;     // The user gave this very name, or it is a folder that cannot be read.
  bool is_special = false;   // Such as a pipe.
  bool is_for_copy = false;  // A --copy pattern matches it.
};

// Leaves out hidden and excluded files. Throws a UsageError if a glob matches nothing.
std::vector<FoundFile> find_files(const std::vector<std::string>& words, const BatchOptions& batch);

// Returns the file name on which to base an input's output. The input may also be a URL, or a part
// of a file such as NETCDF:"a.nc":sst.
std::filesystem::path name_of_input(const std::string& given);

}  // namespace halotile
