// Requests to an object store, made through GDAL with its usual credentials. Each is repeated while
// the store throttles or drops it. Paths are spelled as bucket_path() returns them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

namespace halotile {

struct ObjectInfo {
  bool is_folder = false;
  std::int64_t bytes = 0;
  std::int64_t seconds = 0;  // The modification time, since 1970.
  std::string tag;           // The ETag.
};

using ObjectList = std::map<std::string, ObjectInfo>;  // By the name within the folder.

struct ListingTerms {
  std::string prefix;  // Only the names that begin with this.
  int most = 0;        // Stops after so many, unless it is zero.
  bool deep = false;   // Also the objects in folders below.
};

// GDAL gives the same answer for a listing that is empty, refused or failed. try_to_list() returns
// nothing in all three cases. list_objects() is for a listing that must have entries: it insists,
// and then throws a JobError.
std::optional<ObjectList> try_to_list(const std::string& folder, const ListingTerms& terms);
ObjectList list_objects(const std::string& folder, const ListingTerms& terms = {});

struct ObjectAnswer {
  std::optional<ObjectInfo> info;
  std::string why_none;  // Worded to follow a colon.
};

// Returns what is at `path` now. Throws a JobError if the store does not answer, lacks the bucket,
// or rejects the credentials.
ObjectAnswer ask_for_object(const std::string& path);

void fetch_range(const std::string& path, std::uint64_t offset, std::span<std::byte> into,
                 const std::stop_token& stop);

// The object appears whole or not at all.
void upload_object(const std::filesystem::path& file, const std::string& path);
void remove_object(const std::string& path);

}  // namespace halotile
