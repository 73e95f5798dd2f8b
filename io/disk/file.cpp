#include "io/disk/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/error.h"
#include "io/disk/names.h"

namespace halotile {

File::File(const std::filesystem::path& path, int flags, std::string label)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)), label_(std::move(label)) {
  if (descriptor_ < 0) fail((flags & O_ACCMODE) == O_RDONLY ? "read" : "written");
}

File::~File() { close(descriptor_); }

void File::fail(const char* action) const { throw_path_error(errno, label_, action); }

std::uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail("read");
  return status.st_size;
}

void File::read(std::uint64_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t count = pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = ENODATA;
    if (count <= 0) fail("read");
    into = into.subspan(count);
    offset += count;
  }
}

void File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("written");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

std::unique_ptr<File> File::past_the_cache() const try {
  struct statfs system{};
  if (fstatfs(descriptor_, &system) != 0) return nullptr;
  if (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC) return nullptr;
  return std::make_unique<File>(fmt::format("/proc/self/fd/{}", descriptor_), O_WRONLY | O_DIRECT,
                                label_);
} catch (const JobError&) {
  return nullptr;
}

void File::append_whole(std::string_view text) const {
  const std::uint64_t end = size();
  try {
    write(end, text);
  } catch (const JobError&) {
    resize(end);
    throw;
  }
}

bool File::try_lock() const {
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void File::resize(std::uint64_t bytes) const {
  if (ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0) fail("written");
}

// Shifts the file's contents with fallocate(). Returns false if `mode` is not supported.
bool File::move_contents(int mode, std::uint64_t bytes) const {
  if (fallocate(descriptor_, mode, 0, static_cast<off_t>(bytes)) == 0) return true;
  if (errno != EOPNOTSUPP && errno != EINVAL && errno != ENOSYS) fail("written");
  return false;
}

bool File::insert_at_front(std::uint64_t bytes) const {
  return move_contents(FALLOC_FL_INSERT_RANGE, bytes);
}

bool File::remove_from_front(std::uint64_t bytes) const {
  return move_contents(FALLOC_FL_COLLAPSE_RANGE, bytes);
}

std::uint64_t File::block_bytes() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail("read");
  return status.st_blksize;
}

void File::uncache() const { posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

// Errors are ignored here, because sync() reports them.
void File::start_sync() const { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::sync() const {
  // Some network file systems cannot sync a folder, and return EINVAL.
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail("written");
}

void rename_file(const std::filesystem::path& from, const std::filesystem::path& to,
                 const std::string& label) {
  if (std::rename(from.c_str(), to.c_str()) == 0) return;
  throw_path_error(errno, label, "written");
}

void make_folders(const std::filesystem::path& folder) {
  if (is_in_bucket(folder)) return;  // A bucket needs none.
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw_path_error(error.value(), folder, "made");
}

void sync_folder(const std::filesystem::path& folder, const std::string& label) {
  File(folder, O_RDONLY | O_DIRECTORY, label).sync();
}

std::uint64_t free_disk(const std::filesystem::path& folder) {
  std::error_code error;
  const auto space = std::filesystem::space(folder, error);
  // A file system that reports no capacity, as some FUSE ones do, is assumed to have room.
  return error || space.capacity == 0 ? UINT64_MAX : space.available;
}

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

bool is_there(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::exists(std::filesystem::symlink_status(path, error));
}

std::filesystem::path behind_links(std::filesystem::path path) {
  constexpr int kMostLinks = 40;  // The same limit as Linux.
  std::error_code error;
  for (int i = 0; i < kMostLinks && std::filesystem::is_symlink(path, error); ++i) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  return path;
}

std::optional<std::pair<dev_t, ino_t>> node_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair{status.st_dev, status.st_ino};
}

}  // namespace halotile
