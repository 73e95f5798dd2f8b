// Support for reading from a server that may fail briefly, stall, or serve only whole files.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/disk/work_folder.h"
#include "io/read/chunk_reader.h"

namespace halotile {

// Calls `work`. If that throws a JobError and GDAL itself reads some of `files` from a server,
// waits, clears GDAL's cache of those files, and retries a few times.
void with_retries(const std::vector<std::string>& files, const std::function<void()>& work);

// Wraps `reader` so that each read is retried as in with_retries().
std::shared_ptr<ChunkReader> make_retrying_reader(std::shared_ptr<ChunkReader> reader,
                                                  std::vector<std::string> remote_files);

struct ServerAnswer {
  std::int64_t bytes = -1;   // The file's size, or -1 if the server lacks or refuses it.
  std::int64_t seconds = 0;  // The modification time, in seconds since 1970.
  std::string tag;           // The ETag or, if there is none, a digest of a few samples.
  bool serves_parts = false;
};

// Asks the server for the file's current state, bypassing GDAL's cache. Throws a JobError if the
// server does not answer.
ServerAnswer ask_server(const std::string& name);

// Downloads a URL or an object into the temporary folder. The destructor removes the file.
class Download {
 public:
  explicit Download(const std::string& url);

  const std::filesystem::path& path() const { return path_; }

 private:
  WorkFolder folder_;
  std::filesystem::path path_;
};

}  // namespace halotile
