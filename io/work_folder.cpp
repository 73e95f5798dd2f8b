#include "io/work_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <mutex>
#include <set>

#include "core/error.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// Files that GDAL would read as part of `output`, and that no longer describe it.
std::vector<fs::path> stale_sidecars(const fs::path& output) {
  std::vector<fs::path> sidecars;
  for (const char* suffix :
       {".aux.xml", ".ovr", ".ovr.aux.xml", ".msk", ".msk.aux.xml", ".msk.ovr"}) {
    sidecars.emplace_back(output.string() + suffix);
  }
  const std::string extension = output.extension();
  if (extension == ".csv" && is_there(output.string() + "t")) {
    sidecars.emplace_back(output.string() + "t");
    sidecars.push_back(fs::path(output).replace_extension(".prj"));
  }
  if (!is_there(output) || extension.size() < 3) return sidecars;

  // These go by the stem alone, and may as well belong to any other file of that stem.
  const std::string stem = output.stem();
  const std::string world{'.', extension[1], extension.back(), 'w'};
  std::vector<fs::path> shared;
  for (const std::string& suffix : std::initializer_list<std::string>{
           world, extension + "w", ".wld", ".RPB", "_RPC.TXT", ".IMD"}) {
    const fs::path path = fs::path(output).replace_filename(stem + suffix);
    if (is_there(path)) shared.push_back(path);
  }
  if (shared.empty()) return sidecars;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_of(output))) {
    const fs::path name = entry.path().filename();
    if (name.stem() == stem && name != output.filename() &&
        std::ranges::count(shared, name, &fs::path::filename) == 0) {
      return sidecars;
    }
  }
  sidecars.insert(sidecars.end(), shared.begin(), shared.end());
  return sidecars;
}

void move(const fs::path& from, const fs::path& to, bool replace) {
  int status = replace ? std::rename(from.c_str(), to.c_str())
                       : renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
  if (status != 0 && !replace && (errno == EINVAL || errno == ENOSYS)) {
    // This file system cannot look and rename in one step.
    if (is_there(to)) throw_exists(to);
    status = std::rename(from.c_str(), to.c_str());
  }
  if (status != 0 && errno == EEXIST) throw_exists(to);
  if (status != 0) throw JobError("{}: cannot be written: {}", to.string(), describe_errno(errno));
}

fs::path path_for(const fs::path& output) {
  constexpr size_t kLongName = 200;  // Leaves room for the rest within 255 bytes.
  std::string name = output.filename();
  if (name.size() > kLongName) name = fmt::format("{:x}", std::hash<std::string>()(name));
  return folder_of(output) / ("." + name + ".halotile");
}

struct Registry {
  std::mutex mutex;  // Also held while files are renamed into place.
  std::set<fs::path> folders;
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
  for (const fs::path& folder : registry().folders) fs::remove_all(folder, ignored);
}

WorkFolder::WorkFolder(fs::path output) : output_(std::move(output)), path_(path_for(output_)) {
  const auto check = [&](const std::error_code& error) {
    if (error) throw JobError("{}: cannot be written: {}", output_.string(), error.message());
  };
  std::error_code error;
  if (fs::is_symlink(path_, error)) fs::remove(path_, error);
  fs::create_directory(path_, error);
  check(error);

  // A file system without locks fails in some other way, and then there is nothing to ask. A lock
  // on a file that has no name any more was its last holder's, who has just left.
  const File& lock = lock_.emplace(path_ / "lock", O_RDWR | O_CREAT, output_);
  struct stat status{};
  if ((flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
      (fstat(lock.descriptor(), &status) == 0 && status.st_nlink == 0)) {
    throw JobError("{}: another halotile is writing it", output_.string());
  }
  for (const fs::directory_entry& left : fs::directory_iterator(path_)) {
    if (left.path().filename() != "lock") fs::remove_all(left.path(), error);
  }
  fs::create_directory(result().parent_path(), error);
  if (error) {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  check(error);
  const std::scoped_lock registering(registry().mutex);
  registry().folders.insert(path_);
}

WorkFolder::~WorkFolder() {
  const std::scoped_lock leaving(registry().mutex);
  registry().folders.erase(path_);
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  lock_.reset();
  fs::remove(path_, ignored);  // NFS keeps a folder while a file in it is open.
}

void WorkFolder::commit(bool overwrite, const std::vector<std::string>& inputs) const {
  const fs::path made = result().parent_path();
  const fs::path folder = folder_of(output_);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(made)) {
    File(entry.path(), O_RDONLY, output_).sync();
  }

  if (!overwrite && is_there(output_)) throw_exists(output_);
  std::vector<fs::path> stale = stale_sidecars(output_);
  std::erase_if(
      stale, [&](const fs::path& path) { return !is_there(path) || find_same_file(path, inputs); });
  std::vector<fs::path> sidecars;
  for (const fs::directory_entry& entry : fs::directory_iterator(made)) {
    if (entry.path() == result()) continue;
    const fs::path name = sidecars.emplace_back(entry.path().filename());
    if (find_same_file(folder / name, inputs)) {
      throw UsageError("{}: its sidecar {} would replace the input's; give another name",
                       output_.string(), name.string());
    }
    const bool is_stale = std::ranges::count(stale, name, &fs::path::filename) > 0;
    if (!overwrite && !is_stale && is_there(folder / name)) throw_exists(folder / name);
  }

  const std::scoped_lock renaming(registry().mutex);
  for (const fs::path& path : stale) fs::remove(path);
  for (const fs::path& name : sidecars) move(made / name, folder / name, true);
  move(result(), output_, overwrite);
  File(folder, O_RDONLY | O_DIRECTORY, output_).sync();
}

std::optional<std::string> find_same_file(const fs::path& path,
                                          const std::vector<std::string>& files) {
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
  if (name.starts_with("/vsi")) {
    throw UsageError("{}: an output must be a local file, so that it can appear whole", name);
  }
  if (const auto input = find_same_file(path, inputs)) {
    throw UsageError("{}: the output is the input {}, which is never changed; give another name",
                     name, *input);
  }
  std::error_code error;
  if (!path.has_filename() || (fs::exists(path, error) && !fs::is_regular_file(path, error))) {
    throw UsageError("{}: the output must be a file, and this is a folder or a device", name);
  }
  if (!fs::is_directory(folder_of(path), error)) {
    throw JobError("{}: its folder {} does not exist", name, folder_of(path).string());
  }
  if (!overwrite && is_there(path)) throw_exists(path);
}

void throw_exists(const fs::path& path) {
  throw JobError("{}: it exists already; give --overwrite to replace it", path.string());
}

}  // namespace halotile
