// What the viewer's requests share: the opened image, the memory, and turns to use them.
#pragma once

#include <condition_variable>
#include <map>
#include <shared_mutex>

#include "io/read/memory_image.h"
#include "src/job/bind.h"
#include "src/view/recent.h"

namespace halotile::view {

// Runs one kind of work, a piece at a time and in the order of asking, within a share of the
// memory.
class WorkQueue {
 public:
  // Work that needs more than `memory` runs again, with that of all the queues that share `pool`.
  WorkQueue(Session& whole, size_t memory, std::shared_mutex& pool)
      : whole_(whole), memory_(memory), pool_(pool) {}

  // Throws Interrupted if `stop` is requested before or during the work.
  void run(const std::stop_token& stop, const std::function<void(Session&)>& work);

 private:
  Session& whole_;
  size_t memory_;
  std::shared_mutex& pool_;
  std::mutex mutex_;
  std::condition_variable_any turn_;
  std::list<std::stop_token> waiting_;
};

struct FloatTile : MemoryImage {
  bool is_patchwork = false;  // It was sampled from only some of the blocks that it covers.
};

class Workplace {
 public:
  Workplace(std::string path, const Recipe& recipe, const Options& options);

  // The image as the first recipe reads it. It has been examined.
  const Input& input() const { return input_; }
  // Returns the image as a job with that recipe would open it.
  Input opened_for(const Recipe& recipe);

  Session& session() { return session_; }
  Recent<FloatTile>& tiles() { return tiles_; }

  // The input need not wait for a result, nor a result for the next survey.
  WorkQueue& reading() { return reading_; }
  WorkQueue& surveying() { return surveying_; }
  WorkQueue& rendering() { return rendering_; }

 private:
  std::string path_;
  Session session_;
  Recent<HostBuffer> chunks_;
  Recent<FloatTile> tiles_;
  std::shared_mutex pool_;
  WorkQueue reading_;
  WorkQueue surveying_;
  WorkQueue rendering_;
  std::mutex mutex_;
  std::map<std::string, Input> opened_;
  Input input_;
};

}  // namespace halotile::view
