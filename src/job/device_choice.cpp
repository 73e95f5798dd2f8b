#include "src/job/device_choice.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/machine.h"

namespace halotile {

using namespace std::chrono_literals;

Demand demand_of(const std::vector<Chain>& chains, const Input& input, const Rect& region,
                 int most_threads) {
  double part =
      static_cast<double>(region.area()) / static_cast<double>(chains.back().output().size.area());
  Demand demand;
  double seconds = 0;
  for (const Chain& chain : std::views::reverse(chains)) {
    if (chain.pass_store()) part = 1;
    const double nominal =
        1e-9 * chain.cost() * part * static_cast<double>(chain.output().size.area());
    // A grid of large tiles may have too few to keep every thread busy.
    int64_t threads = most_threads;
    if (!chain.exact() && chain.links.back().footprint.tile) {
      threads = std::min(threads,
                         Grid{Rect::of(region.size()), *chain.links.back().footprint.tile}.count());
    }
    demand.work.nominal_seconds += nominal;
    seconds += nominal / static_cast<double>(threads);
  }
  demand.work.bytes = 2 * part * static_cast<double>(input.layers.encoding.bytes(input.size));
  if (seconds > 0) demand.threads = demand.work.nominal_seconds / seconds;
  return demand;
}

DeviceChooser::DeviceChooser(const Options& options, std::optional<BatchShape> batch,
                             MemoryLimit& memory)
    : request_(options.device),
      schedule_(options.schedule),
      threads_(options.threads.value_or(usable_cores())),
      has_one_gpu_(options.has_one_gpu),
      prefers_gpu_(options.prefers_gpu),
      batch_(batch),
      images_left_(batch ? batch->images : 1),
      dispatcher_({.schedule = options.schedule,
                   .history = options.history,
                   .gpu_memory = options.gpu_memory.value_or(SIZE_MAX),
                   .lanes = batch ? lanes_for(threads_) : 0}) {
  if (!batch) return;
  keep_lanes(memory);
  // Fail early if a requested GPU is unavailable. Without a driver, counting GPUs returns at once.
  if (request_.names_gpu() && (!request_.names_cpu() || gpus_are_counted(20ms))) request_.named();
}

void DeviceChooser::keep_lanes(MemoryLimit& memory) {
  if (!automatic() && !request_.names_gpu()) return;
  const size_t pinned = std::min(memory.for_buffers() / 16, 256_MiB);
  memory.set_aside(pinned);
  dispatcher_.allow_spare_pinned(pinned);
}

// Starts counting the GPUs in the background, and returns whether the count finishes within
// `patience`. Starting the driver takes a good part of a second, during which the CPU can work.
bool DeviceChooser::gpus_are_counted(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (!counting_.valid()) counting_ = std::async(std::launch::async, [] { count_gpus(); });
  const std::shared_future<void> counting = counting_;
  lock.unlock();
  return counting.wait_for(patience) == std::future_status::ready;
}

// Estimates the job's time on one CPU core.
double DeviceChooser::cpu_seconds(const Demand& demand) const {
  return schedule_ == Schedule::first_free
             ? demand.work.nominal_seconds
             : dispatcher_.history().predict(kCpu, demand.operation, demand.work).total();
}

void DeviceChooser::notice(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  notices_.emplace(text, false);
}

std::optional<std::string> DeviceChooser::take_notice() {
  std::vector<std::string> fresh;
  const std::scoped_lock lock(mutex_);
  for (auto& [text, taken] : notices_) {
    if (!std::exchange(taken, true)) fresh.push_back(text);
  }
  if (fresh.empty()) return std::nullopt;
  return fmt::format("{}", fmt::join(fresh, "; "));
}

Devices DeviceChooser::started(Devices devices) {
  if (automatic()) {
    const GpuCount& found = count_gpus();
    if (found.is_fault || (prefers_gpu_ && found.count == 0))
      notice(found.why_none + "; using the CPU");
    const int count = has_one_gpu_ ? std::min(found.count, 1) : found.count;
    std::erase_if(devices.gpus, [&](int gpu) { return gpu >= count; });
    for (int gpu = 0; gpu < count; ++gpu) {
      const std::string fault =
          found.faults[gpu].empty() ? dispatcher_.failure_of(gpu) : found.faults[gpu];
      if (fault.empty()) continue;
      notice(fmt::format("gpu:{} is not used: {}", gpu, fault));
      std::erase(devices.gpus, gpu);
    }
    devices.cpu = devices.gpus.empty();
  }
  for (const int gpu : devices.gpus) dispatcher_.start(gpu);
  return devices;
}

Devices DeviceChooser::choose(const Demand& demand) {
  if (automatic() && demand.on_gpu) return *demand.on_gpu ? started(request_.named()) : Devices{};
  if (automatic() && prefers_gpu_) return started(request_.named());
  if (batch_ && (automatic() || (request_.names_cpu() && request_.names_gpu()))) {
    return choose_in_batch(demand);
  }
  if (automatic() && cpu_seconds(demand) / demand.threads < kGpuStartSeconds) return {};
  return started(request_.named());
}

// Chooses the devices for one image of a batch, assuming that the remaining images are similar.
Devices DeviceChooser::choose_in_batch(const Demand& demand) {
  const double alone = cpu_seconds(demand) / demand.threads;
  const double outlook = cpu_seconds(demand) * static_cast<double>(images_left_) / threads_;
  {
    const std::scoped_lock lock(mutex_);
    const bool repays = !automatic() || std::max(alone, outlook) > kGpuStartSeconds;
    if (!repaid_ || (repays && !batch_->one_kind)) repaid_ = repays;
    if (!*repaid_) return {};
  }
  const bool can_wait = batch_->one_kind || alone > kGpuStartSeconds;
  if (!can_wait && !gpus_are_counted(0ms)) return {};
  Devices devices = started(request_.named());
  if (!automatic() || batch_->one_kind) return devices;
  const Work share{demand.work.nominal_seconds / demand.threads,
                   demand.work.bytes / demand.threads};
  return dispatcher_.choose({true, devices.gpus}, demand.operation, share) == kCpu ? Devices{}
                                                                                   : devices;
}

}  // namespace halotile
