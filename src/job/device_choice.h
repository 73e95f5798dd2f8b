// Chooses the devices for each job of a session, and starts the GPUs among them.
#pragma once

#include <atomic>
#include <future>
#include <map>
#include <optional>

#include "src/job/resources.h"
#include "tiling/devices/dispatcher.h"

namespace halotile {

// The facts about a job that decide which devices it runs on.
struct Demand {
  std::string operation;
  Work work;
  double threads = 1;          // How many CPU threads the job could keep busy.
  std::optional<bool> on_gpu;  // For a resumed job, whether it began on a GPU.
};

// Estimates the work needed to compute `region` of the result.
Demand demand_of(const std::vector<Chain>& chains, const Input& input, const Rect& region,
                 int most_threads);

struct BatchShape {
  int64_t images = 0;
  bool one_kind = false;  // All images must use the same kind of device, CPU or GPU.
};

class DeviceChooser {
 public:
  // Throws a UsageError if the value of --device is invalid. For a batch, throws a JobError if
  // --device names a GPU that is known at once to be unavailable.
  DeviceChooser(const Options& options, std::optional<BatchShape> batch, MemoryLimit& memory);

  bool in_batch() const { return batch_.has_value(); }
  Dispatcher& dispatcher() { return dispatcher_; }
  bool automatic() const { return request_.automatic(); }
  void note_image_ended() { --images_left_; }

  // Keeps the GPUs' lanes from one job to the next, as a batch does, and sets memory aside for
  // them. Call this before the first job.
  void keep_lanes(MemoryLimit& memory);

  // Chooses the devices for a job and starts the GPUs among them. Throws a JobError if a requested
  // GPU is unavailable.
  Devices choose(const Demand& demand);

  // Returns the reasons why `auto` could not use an installed GPU. Each is returned only once.
  std::optional<std::string> take_notice();

 private:
  double cpu_seconds(const Demand& demand) const;
  void notice(const std::string& text);
  Devices started(Devices devices);
  bool gpus_are_counted(std::chrono::milliseconds patience);
  Devices choose_in_batch(const Demand& demand);

  DeviceRequest request_;
  Schedule schedule_;
  int threads_;
  bool has_one_gpu_;
  bool prefers_gpu_;
  std::optional<BatchShape> batch_;
  std::atomic<int64_t> images_left_;
  Dispatcher dispatcher_;

  std::mutex mutex_;
  std::optional<bool> repaid_;  // Whether the batch is worth starting GPUs for, once decided.
  std::shared_future<void> counting_;
  std::map<std::string, bool> notices_;  // Each notice, and whether take_notice() has returned it.
};

}  // namespace halotile
