#include "src/batch/sources.h"

#include <algorithm>
#include <set>
#include <span>

#include "core/credentials.h"
#include "core/text.h"
#include "io/disk/anywhere.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "io/disk/sidecars.h"

namespace halotile {

std::string source_name(const std::string& input) {
  if (is_in_bucket(input)) return shown_name(readable_name(input));
  if (!is_remote(input)) return shown_name(absolute_name(input));
  const std::string query = selecting_query_of(input);
  return shown_name(input) + (query.empty() ? "" : "#" + digest(query));
}

std::vector<Stamp> stamps_of_sources(const std::string& name,
                                     const std::vector<FileVersion>& versions) {
  std::vector<Stamp> stamps = {versions.at(0).stamp};
  stamps[0].path = source_name(name);
  for (const FileVersion& version : std::span(versions).subspan(1)) {
    if (is_remote(version.stamp.path) && !is_in_bucket(version.stamp.path)) continue;
    stamps.emplace_back(version.stamp).path = source_name(version.stamp.path);
  }
  return stamps;
}

bool are_as_stamped(const std::vector<Stamp>& sources, const std::string& input) {
  return sources[0].path == source_name(input) &&
         std::ranges::all_of(sources,
                             [](const Stamp& own) { return stamp_anywhere(own.path) == own; });
}

std::string Surroundings::of(const std::vector<Stamp>& sources) {
  std::set<std::string> folders;
  for (const Stamp& source : sources) folders.insert(folder_of(file_on_disk(source.path)));
  std::string all;
  const std::scoped_lock lock(mutex_);
  for (const std::string& folder : folders) {
    if (is_in_bucket(folder) && !by_folder_.contains(folder) &&
        !BucketAccess::shared()->catalog.few_names(bucket_path(folder), SIZE_MAX)) {
      return {};
    }
    const auto [known, is_new] = by_folder_.try_emplace(folder);
    if (is_new) known->second = digest_of_possible_sidecars(folder);
    all += known->second;
  }
  return digest(all);
}

}  // namespace halotile
