#include "io/stamp.h"

#include <sys/stat.h>

#include "io/file.h"
#include "io/gdal.h"

namespace halotile {

Stamp Stamp::of(const std::string& path, bool remote_too) {
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<std::int64_t>(time.tv_sec * std::uint64_t{1'000'000'000} + time.tv_nsec);
  };
  if (is_remote(path)) {
    if (!remote_too) return {path};
    const GdalScope gdal;
    VSIStatBufL status{};
    if (VSIStatL(path.c_str(), &status) != 0) return {path};
    return {path, status.st_size, nanoseconds({status.st_mtime, 0})};
  }
  struct stat status{};
  if (stat(file_on_disk(path).c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {path};
  return {path, status.st_size, nanoseconds(status.st_mtim)};
}

}  // namespace halotile
