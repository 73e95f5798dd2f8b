// Finds sidecars: the files beside an image that GDAL reads as part of that image.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace halotile {

// Returns the existing sidecars that would apply to a new file named `output`. A sidecar that
// matches only by stem, such as a world file, counts only if an output is being `replaced` and no
// other file could own that sidecar.
std::vector<std::filesystem::path> stale_sidecars(const std::filesystem::path& output,
                                                  bool replaced);

// Like stale_sidecars(), but chooses among the `names` of a folder, without opening anything.
std::vector<std::string> stale_among(const std::vector<std::string>& names,
                                     const std::filesystem::path& output, bool replaced);

// Given a `sidecar` of the image `from`, returns the corresponding path beside the image `to`.
std::filesystem::path sidecar_beside(const std::filesystem::path& sidecar,
                                     const std::filesystem::path& from,
                                     const std::filesystem::path& to);

// Returns a digest of the name, size and modification time of every file in `folder` that could be
// a sidecar. While the digest is unchanged, no image in the folder has gained a sidecar, whichever
// names GDAL's drivers look for.
std::string digest_of_possible_sidecars(const std::filesystem::path& folder);

}  // namespace halotile
