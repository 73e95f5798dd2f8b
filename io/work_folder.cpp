#include "io/work_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <mutex>

#include "core/error.h"
#include "core/text.h"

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

// Those in --scratch, to which the folder has links.
constexpr std::string_view kStorePrefix = ".halotile-store-";

// The journal goes first, so that it never speaks of what is gone.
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
  std::map<fs::path, bool> kept;  // For each folder in use.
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

fs::path WorkFolder::path_for(const fs::path& output) {
  constexpr size_t kLongName = 200;  // Leaves room for the rest within 255 bytes.
  const std::string name = output.filename();
  return folder_of(output) /
         fmt::format(".{}.halotile", name.size() > kLongName ? digest(name) : name);
}

WorkFolder::WorkFolder(fs::path output) : output_(std::move(output)), path_(path_for(output_)) {
  const auto check = [&](const std::error_code& error) {
    if (error) throw JobError("{}: cannot be written: {}", output_.string(), error.message());
  };
  std::error_code error;
  if (fs::is_symlink(path_, error)) fs::remove(path_, error);
  fs::create_directory(path_, error);
  check(error);

  // A lock on a file that has no name any more was its last holder's, who has just left.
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
    lock_.reset();  // NFS keeps a folder while a file in it is open.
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
  // An earlier run's stays where it is, if this machine has that place.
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
  if (error) throw JobError("{}: cannot be written: {}", output_.string(), error.message());
}

void WorkFolder::commit(bool overwrite, const std::vector<std::string>& inputs,
                        const std::function<void()>& before_renaming) {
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

  before_renaming();
  {
    const std::scoped_lock renaming(registry().mutex);
    for (const fs::path& path : stale) fs::remove(path);
    for (const fs::path& name : sidecars) move(made / name, folder / name, true);
    move(result(), output_, overwrite);
    registry().kept[path_] = false;
  }
  sync_folder(folder, output_);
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
    throw PathError(ENOENT, "{}: its folder {} does not exist", name, folder_of(path).string());
  }
  if (!overwrite && is_there(path)) throw_exists(path);
}

void throw_exists(const fs::path& path) {
  throw PathError(EEXIST, "{}: it exists already; give --overwrite to replace it", path.string());
}

}  // namespace halotile
