// Remembers what buckets hold, so that one listing answers the many questions that GDAL and a batch
// ask about a folder. It is thread-safe.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "io/bucket/requests.h"

namespace halotile {

class Catalog {
 public:
  // find() may answer from memory. refresh() always asks the store.
  std::optional<ObjectInfo> find(const std::string& path);
  ObjectAnswer refresh(const std::string& path);

  // Returns all of a folder that is known to exist.
  ObjectList contents(const std::string& folder);
  // Returns the folder's names if there are at most `most`, and a listing gives them at once.
  std::optional<std::vector<std::string>> few_names(const std::string& folder, size_t most);

 private:
  struct Folder {
    std::chrono::steady_clock::time_point born = std::chrono::steady_clock::now();
    std::mutex mutex;  // Guards the members below, and is held while the folder is listed.
    std::map<std::string, std::optional<ObjectInfo>> known;
    bool is_complete = false;  // A name that `known` lacks does not exist.
    int questions = 0;

    void take(const ObjectList& listing);
    void list_if_worthwhile(const std::string& path);
  };

  std::shared_ptr<Folder> folder_at(const std::string& path);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Folder>> folders_;
};

}  // namespace halotile
