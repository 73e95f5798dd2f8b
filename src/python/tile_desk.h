// Where a job's threads leave their tiles for a Python function. The calling thread fetches them,
// so the function runs in that thread's state, such as PyTorch's no_grad.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "src/apply/user_function.h"

namespace halotile::python {

class TileRequest {
 public:
  explicit TileRequest(const UserTile& tile) : tile_(tile) {}

  // Its memory is gone once the request has an answer.
  const UserTile& tile() const { return tile_; }
  // Copies planes of a tile on the CPU. Throws Interrupted if it is too late for that.
  std::vector<std::byte> copy_of(const RawPlanes& planes);

  // Only the first answer counts. `result` is on the tile's device, and must live until is_done()
  // or the job's end. With no result, the job is interrupted.
  void answer(const std::optional<StridedPlanes>& result);
  bool is_done() const { return is_done_; }

 private:
  friend class TileDesk;

  UserTile tile_;
  std::mutex mutex_;
  std::condition_variable answered_;
  bool is_fetched_ = false;
  bool is_answered_ = false;
  std::optional<StridedPlanes> result_;
  std::atomic<bool> is_done_ = false;
};

class TileDesk {
 public:
  // For the job's threads, as UserFunction::call.
  void hand_over(const UserTile& tile, const UserFunction::Room& room);

  // Returns null if no tile comes within that time, or the desk is closed.
  std::shared_ptr<TileRequest> fetch(double seconds);

  // Refuses the tiles that have no answer yet, and all later ones.
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<std::shared_ptr<TileRequest>> open_;
  bool is_closed_ = false;
};

}  // namespace halotile::python
