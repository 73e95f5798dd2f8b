// The hidden folder beside an output in which the output is built, and the commit that moves the
// finished output into place. For an output in a bucket, the folder is on a local disk.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/disk/file.h"

namespace halotile {

class WorkFolder {
 public:
  // Cleans up in a process that is about to exit with jobs still running. Waits for any commit that
  // is renaming files, removes every work folder that is not marked as kept, and blocks the jobs
  // from going further.
  static void abandon_all();

  // `scratch` matters only for a bucket, as in local_folder_for().
  static std::filesystem::path path_for(const std::filesystem::path& output,
                                        const std::string& scratch);

  // Creates or reopens the folder, and locks it. Throws a JobError if a running job is using it. A
  // folder that already holds a journal is marked as kept.
  explicit WorkFolder(std::filesystem::path output, const std::string& scratch = {});
  // Removes the folder and any uncommitted files, unless the folder is marked as kept.
  ~WorkFolder();
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  const std::filesystem::path& output() const { return output_; }
  const std::filesystem::path& path() const { return path_; }

  void keep(bool kept);
  bool is_kept() const;
  void clear();  // Removes everything that an earlier job left in the folder.
  std::uint64_t bytes_on_disk() const;

  // Returns the path at which to build the output. Any other file created beside that path is
  // treated as a sidecar.
  std::filesystem::path result() const { return path_ / "result" / output_.filename(); }
  std::filesystem::path staging() const { return path_ / "staging.tif"; }
  std::filesystem::path journal() const { return path_ / "journal"; }

  // Returns the path of the file for a pass's store. If `scratch` is given, the file is placed
  // there, but is still removed with the work folder.
  std::filesystem::path store(size_t pass, const std::filesystem::path& scratch) const;

  void clear_result() const;

  // Syncs the result, removes the sidecars of any earlier output, and renames the new sidecars and
  // then the file into place. None of `inputs` is ever replaced or removed. If the output is a
  // symbolic link, its target is replaced. The new file inherits the old one's permissions.
  void commit(bool overwrite, const std::vector<std::string>& inputs,
              const std::function<void()>& before_renaming);

 private:
  std::filesystem::path output_;
  std::filesystem::path path_;
  std::optional<File> lock_;
};

// Returns this user's own folder in TMPDIR, and makes it if need be.
std::filesystem::path private_temp_folder();

// Returns the folder on whose disk `output` is built: its own, or for a bucket `scratch`, or else
// the private one.
std::filesystem::path local_folder_for(const std::filesystem::path& output,
                                       const std::string& scratch);

// Returns the entry of `files` that is the same file as `path`, under any name, or that lies inside
// the archive `path`. Returns nullopt if there is none.
std::optional<std::string> find_same_file(const std::filesystem::path& path,
                                          const std::vector<std::string>& files);

// Validates an output path. Throws a UsageError if `path` is neither a local file nor an object, or
// is one of the inputs. Throws a JobError if its folder is missing, or if it already exists and
// `overwrite` is false.
void check_output_path(const std::filesystem::path& path, const std::vector<std::string>& inputs,
                       bool overwrite);

[[noreturn]] void throw_exists(const std::filesystem::path& path);

}  // namespace halotile
