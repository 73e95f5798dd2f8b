// Zarr stores in a bucket. A store is many objects, and counts as there once its top-level metadata
// are. Paths are spelled as bucket_path() returns them.
#pragma once

#include "io/bucket/requests.h"

namespace halotile {

// Returns the store's objects, or nothing if it is not there.
std::optional<ObjectList> objects_of_store(const std::string& path);

// Removes whatever is at `path`, and uploads the local store. Metadata go first and come last.
void replace_store(const std::filesystem::path& folder, const std::string& path);

}  // namespace halotile
