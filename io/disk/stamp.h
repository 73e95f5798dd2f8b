// Detects that a file has changed, from its metadata rather than its contents.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace halotile {

// A file's size and modification time. Moving the file changes neither, so a stamp can be stored
// and compared days later.
struct Stamp {
  std::string path;
  std::int64_t bytes = -1;    // -1 if the path is missing or is not a regular file.
  std::int64_t modified = 0;  // In nanoseconds since 1970.

  // Returns the stamp of a local file. Part of a file, such as an archive member, gets the whole
  // file's stamp, and a Zarr store the total size and the latest time of its files. Never contacts
  // a server.
  static Stamp of(const std::string& path);

  friend bool operator==(const Stamp&, const Stamp&) = default;
};

// A stricter identity than Stamp, for a local or remote file that a job is reading.
struct FileVersion {
  Stamp stamp;
  std::string tag;         // The inode number, or ServerAnswer::tag for a remote file.
  std::string attributes;  // Mode, owner and link count. Changing these also updates `changed`.
  // The ctime, in nanoseconds. Unlike the modification time, no program can set it back.
  std::int64_t changed = 0;
  bool serves_parts = false;  // Whether the file's server supports range requests.

  // Returns the file's current version. Throws a JobError if its server does not answer.
  static FileVersion of(const std::string& path);
};

// Throws a ChangedInputError naming the first file that no longer matches its recorded version.
void check_unchanged(const std::vector<FileVersion>& versions);

}  // namespace halotile
