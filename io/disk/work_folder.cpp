#include "io/disk/work_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <mutex>

#include "core/error.h"
#include "core/text.h"
#include "io/bucket/publish.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "io/disk/sidecars.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// Copies the permissions of `from` to `to`, and also the owner and group if this user is allowed
// to.
void pass_on_access(const fs::path& from, const fs::path& to) {
  struct stat old{};
  if (stat(from.c_str(), &old) != 0 || !fs::is_regular_file(to)) return;
  mode_t mode = old.st_mode & 0777U;
  if (chown(to.c_str(), old.st_uid, old.st_gid) != 0 &&
      chown(to.c_str(), static_cast<uid_t>(-1), old.st_gid) != 0) {
    mode &= ~070U | (mode << 3U);  // The group differs, so it gets no more than "others" had.
  }
  constexpr const char* kAcl = "system.posix_acl_access";
  std::string acl(4096, '\0');
  const ssize_t length = getxattr(from.c_str(), kAcl, acl.data(), acl.size());
  if (length > 0) setxattr(to.c_str(), kAcl, acl.data(), length, 0);
  chmod(to.c_str(), mode);  // Fails harmlessly on a file system without permissions.
}

void move(const fs::path& from, const fs::path& to, bool replace) {
  int status = replace ? std::rename(from.c_str(), to.c_str())
                       : renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
  if (status != 0 && !replace && (errno == EINVAL || errno == ENOSYS)) {
    // This file system has no atomic rename-unless-exists, so check first and then rename.
    if (is_there(to)) throw_exists(to);
    status = std::rename(from.c_str(), to.c_str());
  }
  if (status != 0 && errno == EEXIST) throw_exists(to);
  if (status != 0) throw_path_error(errno, to, "written");
}

// The name prefix of store files in the --scratch folder. The work folder holds links to them.
constexpr std::string_view kStorePrefix = ".halotile-store-";

// Removes everything in `folder` except the lock. The journal is removed first, so that it never
// lists data that is gone.
void empty_but_for_lock(const fs::path& folder) {
  std::error_code ignored;
  fs::remove(folder / "journal", ignored);
  for (const fs::directory_entry& left : fs::directory_iterator(folder, ignored)) {
    const fs::path linked = fs::read_symlink(left.path(), ignored);
    if (linked.filename().native().starts_with(kStorePrefix)) fs::remove(linked, ignored);
    if (left.path().filename() != "lock") fs::remove_all(left.path(), ignored);
  }
}

struct Registry {
  std::mutex mutex;               // Also held while files are renamed into place.
  std::map<fs::path, bool> kept;  // Whether to keep each work folder in use.
};

// Never destroyed, since abandon_all() may be called while the process exits.
Registry& registry() {
  static auto* const all = new Registry;
  return *all;
}

}  // namespace

void WorkFolder::abandon_all() {
  registry().mutex.lock();
  std::error_code ignored;
  for (const auto& [folder, kept] : registry().kept) {
    if (kept) continue;
    empty_but_for_lock(folder);
    fs::remove_all(folder, ignored);
  }
}

fs::path private_temp_folder() {
  fs::path folder = fs::temp_directory_path() / fmt::format("halotile-{}", geteuid());
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) throw_path_error(errno, folder, "made");
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    throw JobError("{}: it is not this user's folder; set TMPDIR to another", folder.string());
  return folder;
}

fs::path local_folder_for(const fs::path& output, const std::string& scratch) {
  if (!is_in_bucket(output)) return folder_of(output);
  return scratch.empty() ? private_temp_folder() : fs::path(scratch);
}

fs::path WorkFolder::path_for(const fs::path& output, const std::string& scratch) {
  if (is_in_bucket(output))
    return local_folder_for(output, scratch) /
           fmt::format(".{}.halotile", digest(bucket_path(output)));
  constexpr size_t kLongName = 200;  // Leaves room for the affixes in a 255-byte file name.
  const fs::path file = behind_links(output);
  const std::string name = file.filename();
  return folder_of(file) /
         fmt::format(".{}.halotile", name.size() > kLongName ? digest(name) : name);
}

WorkFolder::WorkFolder(fs::path output, const std::string& scratch)
    : output_(std::move(output)), path_(path_for(output_, scratch)) {
  const auto check = [&](const std::error_code& error) {
    if (error) throw_path_error(error.value(), output_, "written");
  };
  std::error_code error;
  if (fs::is_symlink(path_, error)) fs::remove(path_, error);
  fs::create_directory(path_, error);
  check(error);
  // If the existing output is private, its replacement must also be private while being built.
  if (const fs::file_status old = fs::status(output_, error);
      fs::exists(old) && (old.permissions() & fs::perms::others_read) == fs::perms::none) {
    fs::permissions(path_, fs::perms::owner_all, error);
  }

  // If the lock file has been unlinked, its previous holder has just finished and removed it, so
  // locking it protects nothing.
  const File& lock = lock_.emplace(path_ / "lock", O_RDWR | O_CREAT, output_);
  struct stat status{};
  if (!lock.try_lock() || (fstat(lock.descriptor(), &status) == 0 && status.st_nlink == 0)) {
    throw JobError("{}: another halotile is writing it", output_.string());
  }
  keep(is_there(journal()));
}

WorkFolder::~WorkFolder() {
  if (!is_kept()) {
    std::error_code ignored;
    empty_but_for_lock(path_);
    fs::remove(path_ / "lock", ignored);
    lock_.reset();  // NFS cannot remove a folder while a file in it is open.
    fs::remove(path_, ignored);
  }
  const std::scoped_lock leaving(registry().mutex);
  registry().kept.erase(path_);
}

void WorkFolder::keep(bool kept) {
  const std::scoped_lock lock(registry().mutex);
  registry().kept[path_] = kept;
}

bool WorkFolder::is_kept() const {
  const std::scoped_lock lock(registry().mutex);
  return registry().kept[path_];
}

void WorkFolder::clear() {
  const bool had_journal = is_kept();
  keep(false);
  empty_but_for_lock(path_);
  if (had_journal) sync_folder(path_, output_);
}

std::uint64_t WorkFolder::bytes_on_disk() const {
  std::uint64_t bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    struct stat status{};
    if (stat(entry.path().c_str(), &status) == 0) bytes += 512 * status.st_blocks;
  }
  return bytes;
}

fs::path WorkFolder::store(size_t pass, const fs::path& scratch) const {
  fs::path own = path_ / fmt::format("store-{}", pass);
  std::error_code error;
  // Reuse an earlier run's store wherever it is, if this machine can reach it.
  if (fs::exists(own, error)) return fs::canonical(own);
  fs::remove(own, error);
  if (scratch.empty()) return own;
  fs::path elsewhere =
      fs::absolute(scratch) / fmt::format("{}{}", kStorePrefix, digest(fs::absolute(own).native()));
  fs::remove(elsewhere, error);
  fs::create_symlink(elsewhere, own, error);
  return error ? own : elsewhere;
}

void WorkFolder::clear_result() const {
  std::error_code error;
  fs::remove_all(result().parent_path(), error);
  fs::create_directory(result().parent_path(), error);
  if (error) throw_path_error(error.value(), output_, "written");
}

void WorkFolder::commit(bool overwrite, const std::vector<std::string>& inputs,
                        const std::function<void()>& before_renaming) {
  if (is_in_bucket(output_)) {
    publish(result(), output_, overwrite, inputs, before_renaming);
    return keep(false);
  }
  const fs::path made = result().parent_path();
  const fs::path file = behind_links(output_);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(made)) {
    File(entry.path(), O_RDONLY, output_).sync();
  }

  if (!overwrite && is_there(output_)) throw_exists(output_);
  // GDAL looks for sidecars beside the name that it opens. So if the output is a symbolic link,
  // links to the sidecars are created beside it.
  std::vector<fs::path> names = {file};
  if (file != output_) names.push_back(output_);
  std::vector<fs::path> sidecars;
  for (const fs::directory_entry& entry : fs::directory_iterator(made)) {
    if (entry.path() != result()) sidecars.push_back(entry.path());
  }
  std::vector<fs::path> stale;
  for (const fs::path& name : names) {
    std::ranges::copy_if(stale_sidecars(name, overwrite), std::back_inserter(stale),
                         [&](const fs::path& path) { return !find_same_file(path, inputs); });
    for (const fs::path& sidecar : sidecars) {
      const fs::path to = sidecar_beside(sidecar, output_, name);
      if (find_same_file(to, inputs)) {
        throw UsageError("{}: its sidecar {} would replace the input's; give another name",
                         output_.string(), to.filename().string());
      }
      if (!overwrite && std::ranges::count(stale, to) == 0 && is_there(to)) throw_exists(to);
    }
  }

  before_renaming();
  {
    const std::scoped_lock renaming(registry().mutex);
    for (const fs::path& path : stale) fs::remove(path);
    for (const fs::path& sidecar : sidecars) {
      const fs::path to = sidecar_beside(sidecar, output_, file);
      pass_on_access(file, sidecar);
      move(sidecar, to, true);
      const fs::path link = sidecar_beside(sidecar, output_, output_);
      std::error_code unlike;
      if (fs::equivalent(link, to, unlike)) continue;
      fs::remove(link);
      fs::create_symlink(fs::relative(to, folder_of(link)), link);
    }
    pass_on_access(file, result());
    // A rename cannot replace a folder, so the old store changes places with the new one.
    const bool swaps = overwrite && is_store(file);
    if (!swaps ||
        renameat2(AT_FDCWD, result().c_str(), AT_FDCWD, file.c_str(), RENAME_EXCHANGE) != 0) {
      if (swaps) move(file, path_ / "replaced", false);
      move(result(), file, overwrite);
    }
    registry().kept[path_] = false;
  }
  for (const fs::path& name : names) sync_folder(folder_of(name), output_);
}

std::optional<std::string> find_same_file(const fs::path& path,
                                          const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    if (!is_in_bucket(path)) break;
    const std::string object = is_in_bucket(file) ? file : file_on_server(file);
    if (is_in_bucket(object) && bucket_path(object) == bucket_path(path)) return file;
  }
  if (!is_there(path)) return std::nullopt;
  for (const std::string& file : files) {
    std::error_code error;
    if (fs::equivalent(path, file_on_disk(file), error)) return file;
  }
  return std::nullopt;
}

void check_output_path(const fs::path& path, const std::vector<std::string>& inputs,
                       bool overwrite) {
  const std::string name = path;
  if (is_beyond_disk(name) && !is_in_bucket(name)) {
    throw UsageError(
        "{}: an output must be a local file, or in s3://, gs:// or az://, so that it can appear "
        "whole",
        name);
  }
  if (const auto input = find_same_file(path, inputs)) {
    throw UsageError("{}: the output is the input {}, which is never changed; give another name",
                     name, *input);
  }
  std::error_code error;
  if (!path.has_filename() || (is_in_bucket(name) && is_bucket_root(name)) ||
      (fs::exists(path, error) && !fs::is_regular_file(path, error) && !is_store(path))) {
    throw UsageError("{}: the output must be a file, and this is a folder or a device", name);
  }
  if (!is_in_bucket(name) && !fs::is_directory(folder_of(path), error)) {
    throw PathError(ENOENT, "{}: its folder {} does not exist", name, folder_of(path).string());
  }
  if (exists_anywhere(path) && !overwrite) throw_exists(path);
}

void throw_exists(const fs::path& path) {
  throw PathError(EEXIST, "{}: it exists already; give --overwrite to replace it", path.string());
}

}  // namespace halotile
