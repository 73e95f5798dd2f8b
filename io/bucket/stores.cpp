#include "io/bucket/stores.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>

#include "io/bucket/bucket_access.h"
#include "io/disk/names.h"

namespace halotile {
namespace {

// Returns 2 for a store's top-level metadata, 1 for an array's, and 0 for a chunk.
int rank_in_store(const std::filesystem::path& name) {
  const bool describes =
      name.filename().native().starts_with(".z") || name.filename() == "zarr.json";
  return describes ? (name.has_parent_path() ? 1 : 2) : 0;
}

void request_for_each(const std::vector<std::string>& names, int rank,
                      const std::function<void(const std::string&)>& request) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads(RangeCache::kFetchers);
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (size_t i = 0; (i = next++) < names.size();) {
        if (rank_in_store(names[i]) == rank) request(names[i]);
      }
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

std::optional<ObjectList> objects_of_store(const std::string& path) {
  const std::shared_ptr<BucketAccess> access = BucketAccess::shared();
  const auto is_present = [&](const char* mark) {
    return access->catalog.refresh(path + '/' + mark).info.has_value();
  };
  if (std::ranges::none_of(kStoreMarks, is_present)) return std::nullopt;
  ObjectList objects = list_objects(path, {.deep = true});
  std::erase_if(objects, [](const auto& entry) { return entry.second.is_folder; });
  return objects;
}

void replace_store(const std::filesystem::path& folder, const std::string& path) {
  const std::string inside = path + '/';
  std::optional<ObjectList> earlier = objects_of_store(path);
  // An upload that was cut short leaves chunks without metadata.
  if (!earlier) earlier = try_to_list(path, {.deep = true});
  std::vector<std::string> names;
  for (const auto& [name, info] : earlier.value_or(ObjectList{})) {
    if (!info.is_folder) names.push_back(name);
  }
  for (const int rank : {2, 1, 0})
    request_for_each(names, rank, [&](const std::string& name) { remove_object(inside + name); });

  names.clear();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(folder));
  }
  for (const int rank : {0, 1, 2}) {
    request_for_each(names, rank,
                     [&](const std::string& name) { upload_object(folder / name, inside + name); });
  }
}

}  // namespace halotile
