// Decides which device computes each tile, and owns the GPUs' lanes. All the jobs of a batch share
// one dispatcher, so each GPU starts once and has one queue.
#pragma once

#include <condition_variable>
#include <exception>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "tiling/control.h"
#include "tiling/devices/history.h"
#include "tiling/devices/lane.h"
#include "tiling/plan.h"

namespace halotile {

// The time to start and shut down CUDA, measured on a host with an H100.
inline constexpr double kGpuStartSeconds = 0.6;

class Dispatcher {
 public:
  struct Settings {
    Schedule schedule = Schedule::first_to_finish;
    std::filesystem::path history;
    // The next three settings apply to each GPU separately.
    size_t gpu_memory = SIZE_MAX;
    int lanes = 0;  // Zero means the number in each pass's plan.
    // Bytes that may stay pinned beyond what the running passes have planned for.
    size_t spare_pinned = 0;
    std::function<MakeLane(int gpu)> start;  // Starts a GPU. The default is start_gpu().
  };

  // Lets a pass borrow lanes. A pass holds its booking for as long as it runs.
  class Booking {
   public:
    // Returns immediately. GPUs start in the background, while the first chunks are being decoded.
    Booking(Dispatcher& dispatcher, const Plan& plan, std::string operation);
    ~Booking();
    Booking(const Booking&) = delete;
    Booking& operator=(const Booking&) = delete;

    struct Loan {
      int device = kCpu;
      std::unique_ptr<Lane, std::function<void(Lane*)>> lane;  // Null for the CPU.
    };

    // Chooses a device for `work` and, for a GPU, waits for a lane. Throws a GpuError if one of the
    // plan's GPUs has failed, or has no memory for even one lane.
    Loan acquire(const Work& work);
    void record(int device, const Work& work, const Timing& timing);
    void record_failure(int gpu);  // Marks `gpu` as failed with the exception being handled.

   private:
    size_t pinned_on(int gpu) const;

    Dispatcher& owner_;
    const Plan& plan_;
    std::string operation_;
  };

  explicit Dispatcher(Settings settings);
  ~Dispatcher();
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  const History& history() const { return history_; }

  void allow_spare_pinned(size_t bytes) { settings_.spare_pinned = bytes; }  // Before any start.
  void start(int gpu);       // Starts `gpu` in the background, unless it has already been started.
  bool is_starting() const;  // Returns whether no GPU has yet started or failed.
  std::string failure_of(int gpu) const;  // Returns why `gpu` failed, or "" if it has not.

  // Returns the device, among `devices`, that the schedule would choose for `work` at this moment.
  int choose(const Devices& devices, const std::string& operation, const Work& work) const;

 private:
  struct Slot {
    std::unique_ptr<Lane> lane;
    TileNeeds room;
    bool busy = false;
  };

  struct Gpu {
    MakeLane make;  // Empty until the GPU has started.
    std::exception_ptr failure;
    std::list<Slot> slots;
    int lanes = 1;  // The maximum number of lanes.
    int busy = 0;
    int waiting = 0;
    size_t pinned_allowed = 0;
    std::map<std::string, int> tiles_done;  // Tiles computed, per operation.
    std::jthread starter;

    bool is_free() const { return make && busy < lanes; }
  };

  // These functions must be called with mutex_ held.
  Gpu& started(int number);
  int best_of(const Devices& devices, const std::string& operation, const Work& work) const;
  Slot* take_lane(Gpu& gpu, const TileNeeds& needs, std::unique_lock<std::mutex>& lock);
  bool has_room(const Gpu& gpu) const;

  Settings settings_;
  History history_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int, Gpu> gpus_;
};

}  // namespace halotile
