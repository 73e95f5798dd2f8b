#include "io/bucket/bucket_access.h"

#include <cpl_vsi.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "io/disk/names.h"
#include "io/gdal/gdal.h"

namespace halotile {
namespace {

std::string& last_bucket_failure() {
  thread_local std::string failure;
  return failure;
}

// Runs `work` for GDAL, through which no exception may pass.
template <typename Result, typename Work>
Result for_gdal(Result on_failure, const Work& work) noexcept try {
  return work();
} catch (const std::exception& error) {
  last_bucket_failure() = error.what();
  errno = 0;
  CPLError(CE_Failure, CPLE_FileIO, "%s", error.what());
  return on_failure;
}

struct OpenObject {
  std::shared_ptr<BucketAccess> access;
  std::string path;
  ObjectInfo info;
  std::uint64_t position = 0;
  bool is_past_end = false;
};

OpenObject& object_of(void* handle) { return *static_cast<OpenObject*>(handle); }

// GDAL passes a name without its prefix, which is the callbacks' user data.
std::string path_from(void* prefix, const char* rest) {
  return bucket_path(std::string(static_cast<const char*>(prefix)) + rest);
}

int stat_object(void* prefix, const char* rest, VSIStatBufL* status, int /*flags*/) {
  return for_gdal(-1, [&] {
    const auto info = BucketAccess::shared()->catalog.find(path_from(prefix, rest));
    errno = info ? 0 : ENOENT;
    if (!info) return -1;
    status->st_mode = info->is_folder ? S_IFDIR : S_IFREG;
    status->st_size = info->bytes;
    status->st_mtime = info->seconds;
    return 0;
  });
}

char** read_object_folder(void* prefix, const char* rest, int most) {
  return for_gdal<char**>(nullptr, [&] {
    const std::shared_ptr<BucketAccess> access = BucketAccess::shared();
    const std::string path = path_from(prefix, rest);
    // With a limit, GDAL is looking for sidecars, and can also ask for them one by one.
    std::vector<std::string> names;
    if (most > 0) {
      names = access->catalog.few_names(path, most).value_or(names);
    } else if (access->catalog.find(path).value_or(ObjectInfo{}).is_folder) {
      for (const auto& [name, info] : access->catalog.contents(path)) names.push_back(name);
    }
    return to_list(names).StealList();
  });
}

void* open_object(void* prefix, const char* rest, const char* mode) {
  return for_gdal<void*>(nullptr, [&]() -> void* {
    OpenObject object{BucketAccess::shared(), path_from(prefix, rest)};
    const bool writes = std::strpbrk(mode, "wa+") != nullptr;
    const auto info = writes ? std::nullopt : object.access->catalog.find(object.path);
    errno = writes ? EROFS : ENOENT;
    if (!info || info->is_folder) return nullptr;
    errno = 0;
    object.info = *info;
    return new OpenObject(std::move(object));
  });
}

int seek_object(void* handle, vsi_l_offset offset, int whence) {
  OpenObject& object = object_of(handle);
  if (whence != SEEK_SET) offset += whence == SEEK_END ? object.info.bytes : object.position;
  object.position = offset;
  object.is_past_end = false;
  return 0;
}

size_t read_object(void* handle, void* buffer, size_t size, size_t count) {
  OpenObject& object = object_of(handle);
  const std::uint64_t end = object.info.bytes;
  const size_t bytes = std::min(size * count, end - std::min(object.position, end));
  object.is_past_end = bytes < size * count;
  if (bytes == 0) return 0;
  return for_gdal<size_t>(0, [&] {
    object.access->cache.read(object.path, object.info, static_cast<int64_t>(object.position),
                              {static_cast<std::byte*>(buffer), bytes});
    object.position += bytes;
    return bytes / size;
  });
}

}  // namespace

std::shared_ptr<BucketAccess> BucketAccess::shared() {
  static std::mutex mutex;
  static std::weak_ptr<BucketAccess> current;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<BucketAccess> access = current.lock();
  if (!access) current = access = std::make_shared<BucketAccess>();
  return access;
}

void install_bucket_readers() {
  for (const BucketKind& kind : kBucketKinds) {
    const std::unique_ptr<VSIFilesystemPluginCallbacksStruct,
                          decltype(&VSIFreeFilesystemPluginCallbacksStruct)>
        calls(VSIAllocFilesystemPluginCallbacksStruct(), VSIFreeFilesystemPluginCallbacksStruct);
    calls->pUserData = const_cast<char*>(kind.cached);
    calls->stat = stat_object;
    calls->read_dir = read_object_folder;
    calls->open = open_object;
    calls->seek = seek_object;
    calls->read = read_object;
    calls->tell = [](void* handle) -> vsi_l_offset { return object_of(handle).position; };
    calls->eof = [](void* handle) { return object_of(handle).is_past_end ? 1 : 0; };
    calls->close = [](void* handle) {
      delete &object_of(handle);
      return 0;
    };
    VSIInstallPluginHandler(kind.cached, calls.get());
  }
}

std::string take_bucket_failure() { return std::exchange(last_bucket_failure(), {}); }

void expect_whole(const std::string& name) {
  if (is_in_bucket(name)) BucketAccess::shared()->cache.expect_whole(bucket_path(name));
}

}  // namespace halotile
