// Files and folders that may be on a disk or in a bucket. Questions about a bucket are answered
// from its catalog.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/disk/stamp.h"

namespace halotile {

bool exists_anywhere(const std::string& name);
Stamp stamp_anywhere(const std::string& name);

struct FolderEntry {
  std::string name;
  bool is_folder = false;
  bool is_special = false;  // Such as a pipe or a device.
};

// Returns a folder's entries in the order of their names. Throws a JobError if it cannot be read.
std::vector<FolderEntry> list_folder(const std::string& folder);

// Returns the files that `name` consists of: itself, or those of a Zarr store, in order.
std::vector<std::string> files_within(const std::string& name);

// These three read all of a file, which may have any name that GDAL reads.
void read_through(const std::string& name,
                  const std::function<void(std::span<const std::byte>)>& take);
std::string read_text_file(const std::string& name);
std::uint32_t checksum_anywhere(const std::string& name);

// Returns up to `count` bytes from a file's start or its end. A store has none.
std::string bytes_at_end(const std::string& name, size_t count, bool last);

// Removes a file, or a folder with its contents. What a disk refuses to remove stays.
void remove_anywhere(const std::string& name);

// Copies a file or a Zarr store to a disk. If `is_wanted` is set, it chooses among a store's files,
// by their paths in it.
void copy_to_disk(const std::string& name, const std::filesystem::path& to,
                  const std::string& label,
                  const std::function<bool(const std::string&)>& is_wanted = {});

}  // namespace halotile
