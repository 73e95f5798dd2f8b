// Parses GDAL dataset names to find where an image is: in a file, in part of a file (an archive
// member or a subdataset), or on a server.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "core/bucket_kinds.h"

namespace halotile {

bool is_remote(const std::string& name);

// Returns whether `name` is an object or a folder in a bucket, in any spelling of kBucketKinds.
bool is_in_bucket(const std::string& name);
// Returns GDAL's own spelling of such a name, which is the same for all its spellings.
std::string bucket_path(const std::string& name);
bool is_bucket_root(const std::string& name);
// Returns the name to give GDAL for reading. It differs from `name` only in a bucket.
std::string readable_name(const std::string& name);

// A Zarr store is a folder that counts as one file. One of these files is at its top. In a bucket,
// a store is known by its extension.
inline constexpr std::array kStoreMarks = {".zgroup", ".zarray", "zarr.json"};
bool is_store(const std::string& name);

// Returns whether `name` is a URL with no /vsicurl/ prefix.
bool is_bare_url(const std::string& name);

// Returns whether `name` refers to a file inside a compressed archive, where seeking is slow.
bool is_in_archive(const std::string& name);

// Returns whether `name` is one of GDAL's virtual files, or looks like a URL such as s3://bucket/x.
bool is_beyond_disk(const std::string& name);

// Returns the local file behind a name such as /vsizip/scenes.zip/b4.tif or NETCDF:"sea.nc":sst. If
// there is no such file, returns the name itself.
std::filesystem::path file_on_disk(const std::string& name);

// Returns `name` with the part that file_on_disk() finds replaced by `file`.
std::string with_file(const std::string& name, const std::string& file);

// Returns `name` with its local file's path made absolute, so that it works from any folder.
std::string absolute_name(const std::string& name);

// Resolves a name whose file is given relative to `folder`, as a VRT's sources may be.
std::string name_from_folder(const std::string& name, const std::string& folder);

// Returns the file on the server behind a remote name, which may refer to only part of that file.
std::string file_on_server(const std::string& name);

// Returns the name to show in messages and reports, with any credentials removed.
std::string shown_name(const std::string& name);

}  // namespace halotile
