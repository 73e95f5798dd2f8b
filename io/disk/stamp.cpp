#include "io/disk/stamp.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/bucket/bucket_access.h"
#include "io/bucket/stores.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "io/gdal/remote.h"

namespace halotile {
namespace {

std::int64_t nanoseconds(const timespec& time) {
  return static_cast<std::int64_t>(time.tv_sec * std::uint64_t{1'000'000'000} + time.tv_nsec);
}

void add_part(Stamp& store, const Stamp& part) {
  store.bytes += part.bytes;
  store.modified = std::max(store.modified, part.modified);
}

FileVersion object_version(const std::string& name) {
  const auto stamp_of = [&](const ObjectInfo& info) {
    return Stamp{name, info.bytes, nanoseconds({info.seconds, 0})};
  };
  if (!is_store(name)) {
    const auto info = BucketAccess::shared()->catalog.refresh(bucket_path(name)).info;
    return info && !info->is_folder ? FileVersion{stamp_of(*info), info->tag} : FileVersion{{name}};
  }
  const std::optional<ObjectList> objects = objects_of_store(bucket_path(name));
  if (!objects) return {{name}};
  FileVersion version{{name, 0}};
  for (const auto& [part, info] : *objects) {
    add_part(version.stamp, stamp_of(info));
    version.tag = digest(version.tag + part + info.tag);
  }
  return version;
}

FileVersion local_version(const std::string& path) {
  struct stat status{};
  const std::string file = file_on_disk(path);
  if (stat(file.c_str(), &status) != 0) return {{path}};
  if (S_ISDIR(status.st_mode) && is_store(file)) {
    FileVersion version{{path, 0}};
    for (const std::string& part : files_within(file)) add_part(version.stamp, Stamp::of(part));
    return version;
  }
  if (!S_ISREG(status.st_mode)) return {{path}};
  return {{path, status.st_size, nanoseconds(status.st_mtim)},
          std::to_string(status.st_ino),
          fmt::format("{} {} {} {}", status.st_mode, status.st_uid, status.st_gid, status.st_nlink),
          nanoseconds(status.st_ctim)};
}

}  // namespace

Stamp Stamp::of(const std::string& path) { return local_version(path).stamp; }

FileVersion FileVersion::of(const std::string& path) {
  if (!is_remote(path)) return local_version(path);
  if (is_in_bucket(path)) return object_version(path);
  const ServerAnswer answer = ask_server(path);
  return {.stamp = {path, answer.bytes, nanoseconds({answer.seconds, 0})},
          .tag = answer.tag,
          .serves_parts = answer.serves_parts};
}

void check_unchanged(const std::vector<FileVersion>& versions) {
  const auto check = [](const FileVersion& then) {
    const FileVersion now = FileVersion::of(then.stamp.path);
    // Every pixel has already been read, so a signed URL that has since expired does no harm.
    if (now.stamp.bytes < 0 && is_remote(now.stamp.path)) return;
    if (now.stamp == then.stamp && now.tag == then.tag &&
        (now.changed == then.changed || now.attributes != then.attributes)) {
      return;
    }
    throw ChangedInputError("{}: it changed while it was being read; run the job again",
                            then.stamp.path);
  };
  std::ranges::for_each(versions, check);
}

}  // namespace halotile
