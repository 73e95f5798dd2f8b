// What tells, without reading it, that a file has changed.
#pragma once

#include <cstdint>
#include <string>

namespace halotile {

struct Stamp {
  std::string path;
  std::int64_t bytes = -1;    // If it is not there, or is no file.
  std::int64_t modified = 0;  // In nanoseconds since 1970.

  // A member of an archive has the archive's. A server is asked only if `remote_too`.
  static Stamp of(const std::string& path, bool remote_too = false);

  friend bool operator==(const Stamp&, const Stamp&) = default;
};

}  // namespace halotile
