#include "src/python/tile_desk.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "kernels/convert/stored_kernel.h"

namespace halotile::python {

std::vector<std::byte> TileRequest::copy_of(const RawPlanes& planes) {
  const std::scoped_lock lock(mutex_);
  if (is_answered_) throw Interrupted();
  return {planes.data, planes.data + planes.bytes()};
}

void TileRequest::answer(const std::optional<StridedPlanes>& result) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(is_answered_, true)) result_ = result;
  answered_.notify_all();
}

void TileDesk::hand_over(const UserTile& tile, const UserFunction::Room& room) {
  const auto request = std::make_shared<TileRequest>(tile);
  std::unique_lock desk(mutex_);
  if (is_closed_) throw Interrupted();
  const auto place = open_.insert(open_.end(), request);
  changed_.notify_one();
  desk.unlock();
  {
    std::unique_lock lock(request->mutex_);
    request->answered_.wait(lock, [&] { return request->is_answered_; });
  }
  desk.lock();
  open_.erase(place);
  desk.unlock();

  const std::optional<StridedPlanes>& result = request->result_;
  if (!result) throw Interrupted();
  ensure(result->size == tile.pixels.rect.size(), "a result has its tile's size");
  run_copy_stored({*result, room({result->count, result->type})}, tile.queue);
  tile.wait();
  request->is_done_ = true;
}

std::shared_ptr<TileRequest> TileDesk::fetch(double seconds) {
  std::unique_lock lock(mutex_);
  const auto first_new = [&] { return std::ranges::find(open_, false, &TileRequest::is_fetched_); };
  changed_.wait_for(lock, std::chrono::duration<double>(seconds),
                    [&] { return is_closed_ || first_new() != open_.end(); });
  const auto found = first_new();
  if (is_closed_ || found == open_.end()) return nullptr;
  (*found)->is_fetched_ = true;
  return *found;
}

void TileDesk::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (const auto& request : open_) request->answer(std::nullopt);
  changed_.notify_all();
}

}  // namespace halotile::python
