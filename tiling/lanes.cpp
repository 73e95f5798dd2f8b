#include "tiling/lanes.h"

#include <algorithm>
#include <set>

#include "core/host_buffer.h"

namespace halotile {
namespace {

class CpuLane final : public Lane {
 public:
  explicit CpuLane(const TileNeeds& needs)
      : input_(needs.input_bytes), output_(needs.output_bytes), work_(needs.cpu_work_bytes) {}

  std::byte* input() const override { return input_.data(); }
  std::byte* output() const override { return output_.data(); }

  void run(const TileProgram& program, const StoredTile& from, const Census& census,
           const StoredTile& to) override {
    program.run(from, census, to, work_.data(), Queue{});
  }

 private:
  HostBuffer input_;
  HostBuffer output_;
  HostBuffer work_;
};

}  // namespace

Lanes::Lanes(const Plan& plan, Timeline& timeline)
    : needs_(plan.needs),
      use_cpu_(plan.devices.cpu),
      cpu_lanes_([this] { return std::make_unique<CpuLane>(needs_); }) {
  const Devices& devices = plan.devices;
  for (const int gpu : std::set(devices.gpus.begin(), devices.gpus.end())) {
    const int64_t wanted = std::ranges::count(devices.gpus, gpu) * plan.streams_per_gpu;
    const auto streams = static_cast<int>(std::min(wanted, plan.walk.tile_count()));
    starters_.emplace_back([this, gpu, streams, &timeline] { start_gpu(gpu, streams, timeline); });
  }
}

void Lanes::start_gpu(int gpu, int streams, Timeline& timeline) {
  const auto adopt = [this](std::unique_ptr<Lane> lane) {
    Lane* added = lane.get();
    {
      const std::scoped_lock lock(mutex_);
      gpu_lanes_.push_back(std::move(lane));
    }
    add_free(added);
  };
  try {
    if constexpr (kHasCuda) start_gpu_lanes(gpu, streams, needs_, timeline, adopt);
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    changed_.notify_all();
  }
}

void Lanes::add_free(Lane* lane) {
  const std::scoped_lock lock(mutex_);
  free_.push_back(lane);
  changed_.notify_one();
}

Lanes::Loan Lanes::acquire() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || use_cpu_ || !free_.empty(); });
  if (failure_) std::rethrow_exception(failure_);
  if (free_.empty()) {
    lock.unlock();
    auto loan = cpu_lanes_.borrow();
    const auto give_back = loan.get_deleter();
    return {loan.release(), give_back};
  }
  Lane* lane = free_.front();
  free_.pop_front();
  return {lane, [this](Lane* used) { add_free(used); }};
}

}  // namespace halotile
