// Keeps the bytes fetched from objects in a temporary file, so that the survey, the checks and the
// passes share one transfer. Threads of its own fetch several ranges at once. It is thread-safe.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "io/bucket/requests.h"
#include "io/disk/file.h"

namespace halotile {

class RangeCache {
 public:
  static constexpr int kFetchers = 8;
  static constexpr std::int64_t kLongestRange = 4 << 20;
  // GDAL holds a second copy of each range that is on its way.
  static constexpr size_t kMemory = 2 * kLongestRange * kFetchers;

  // Reads a part of the version `info` of an object. Throws a JobError if it cannot be fetched.
  void read(const std::string& path, const ObjectInfo& info, std::int64_t offset,
            std::span<std::byte> into);

  // From now on, the object is fetched in long ranges, and ahead of its reader.
  void expect_whole(const std::string& path);

 private:
  using Key = std::pair<std::string, std::int64_t>;  // An object's version, and a page's number.

  // A fixed part of an object. Its slot in the file is reused only when nobody else holds it.
  struct Page {
    Key key;
    size_t slot = 0;
    std::shared_future<void> ready;
  };

  struct Fetch {
    std::string path;
    std::int64_t end = 0;  // The object's size.
    std::vector<std::shared_ptr<Page>> pages;
    std::promise<void> done;
  };

  void start();
  std::shared_ptr<Page> page_at(const std::string& path, const ObjectInfo& info, std::int64_t page,
                                std::int64_t last);
  void order(const std::string& path, const ObjectInfo& info, std::int64_t first, std::int64_t last,
             bool is_urgent);
  size_t free_slot();
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any ordered_;
  std::optional<File> file_;
  std::set<std::string> whole_;
  std::map<Key, std::weak_ptr<Page>> pages_;
  std::vector<std::shared_ptr<Page>> slots_;  // They are reused in turn.
  size_t capacity_ = 0;
  size_t next_slot_ = 0;
  std::deque<Fetch> queue_;
  std::vector<std::jthread> fetchers_;  // Last, so that they end first.
};

}  // namespace halotile
