#include "tiling/devices/dispatcher.h"

#include <algorithm>
#include <set>

#include "core/error.h"

namespace halotile {
namespace {

// A GPU's first kWarmingTiles tiles load the kernels, so their timings are discarded. Until it has
// computed kTrialTiles tiles, a free GPU is chosen regardless of the history; otherwise a wrong
// history could never be corrected.
constexpr int kWarmingTiles = 2;
constexpr int kTrialTiles = 12;

size_t pinned_bytes(const TileNeeds& needs) { return needs.input_bytes + needs.output_bytes; }

bool holds(const TileNeeds& room, const TileNeeds& needs) {
  return room.input_bytes >= needs.input_bytes && room.output_bytes >= needs.output_bytes &&
         room.gpu_work_bytes >= needs.gpu_work_bytes;
}

TileNeeds enough_for(const TileNeeds& one, const TileNeeds& other) {
  return {.input_bytes = std::max(one.input_bytes, other.input_bytes),
          .output_bytes = std::max(one.output_bytes, other.output_bytes),
          .gpu_work_bytes = std::max(one.gpu_work_bytes, other.gpu_work_bytes)};
}

std::set<int> gpus_of(const Plan& plan) {
  return {plan.devices.gpus.begin(), plan.devices.gpus.end()};
}

}  // namespace

Dispatcher::Dispatcher(Settings settings)
    : settings_(std::move(settings)), history_(settings_.history) {
  if constexpr (kHasCuda) {
    if (!settings_.start) settings_.start = start_gpu;
  }
}

Dispatcher::~Dispatcher() {
  for (auto& [number, gpu] : gpus_) gpu.starter.join();
  history_.save();
}

Dispatcher::Gpu& Dispatcher::started(int number) {
  const auto [place, is_new] = gpus_.try_emplace(number);
  Gpu& gpu = place->second;
  if (!is_new) return gpu;
  gpu.pinned_allowed = settings_.spare_pinned;
  gpu.starter = std::jthread([this, number, &gpu] {
    MakeLane make;
    std::exception_ptr failure;
    try {
      make = settings_.start(number);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    gpu.make = std::move(make);
    gpu.failure = failure;
    changed_.notify_all();
  });
  return gpu;
}

void Dispatcher::start(int gpu) {
  const std::scoped_lock lock(mutex_);
  started(gpu);
}

bool Dispatcher::is_starting() const {
  const std::scoped_lock lock(mutex_);
  return !gpus_.empty() && std::ranges::none_of(gpus_, [](const auto& numbered) {
    return numbered.second.make || numbered.second.failure;
  });
}

std::string Dispatcher::failure_of(int gpu) const try {
  const std::scoped_lock lock(mutex_);
  if (gpus_.contains(gpu) && gpus_.at(gpu).failure) std::rethrow_exception(gpus_.at(gpu).failure);
  return {};
} catch (const GpuError& error) {
  return error.cause;
}

int Dispatcher::choose(const Devices& devices, const std::string& operation,
                       const Work& work) const {
  const std::scoped_lock lock(mutex_);
  return best_of(devices, operation, work);
}

// The CPU never has a queue, since the calling thread would compute the tile itself.
int Dispatcher::best_of(const Devices& devices, const std::string& operation,
                        const Work& work) const {
  const bool by_history = settings_.schedule == Schedule::first_to_finish;
  const auto seconds_on = [&](int device) {
    return by_history ? history_.predict(device, operation, work).total() : 1e-3;
  };
  int best = kCpu;
  double soonest = devices.cpu ? seconds_on(kCpu) : INFINITY;
  for (const int number : devices.gpus) {
    const Gpu& gpu = gpus_.at(number);
    const auto done = gpu.tiles_done.find(operation);
    const bool on_trial = done == gpu.tiles_done.end() || done->second < kTrialTiles;
    const double ahead = std::max(gpu.busy + gpu.waiting + 1 - gpu.lanes, 0);
    double finish =
        seconds_on(number) * (1 + ahead / gpu.lanes) + (gpu.make ? 0 : kGpuStartSeconds);
    if (gpu.is_free() && (on_trial || !by_history)) finish = 1e-9 * gpu.busy;
    if (finish < soonest) std::tie(best, soonest) = std::pair{number, finish};
  }
  return best;
}

bool Dispatcher::has_room(const Gpu& gpu) const {
  size_t pinned = 0;
  size_t work = 0;
  for (const Slot& slot : gpu.slots) {
    pinned += pinned_bytes(slot.room);
    work += slot.room.gpu_work_bytes;
  }
  return pinned <= gpu.pinned_allowed && pinned + work <= settings_.gpu_memory;
}

// Takes an idle lane that is large enough for `needs`, creating or resizing one if necessary. If
// the lane cannot be allocated, lowers the GPU's lane limit and returns null.
Dispatcher::Slot* Dispatcher::take_lane(Gpu& gpu, const TileNeeds& needs,
                                        std::unique_lock<std::mutex>& lock) {
  auto slot = std::ranges::find_if(
      gpu.slots, [&](const Slot& idle) { return !idle.busy && holds(idle.room, needs); });
  const bool fits = slot != gpu.slots.end();
  if (!fits) slot = std::ranges::find(gpu.slots, false, &Slot::busy);
  if (slot == gpu.slots.end()) slot = gpu.slots.emplace(slot);
  slot->busy = true;
  ++gpu.busy;
  if (fits) return &*slot;

  // If memory allows, grow the lane to fit both its old and new needs, so that images of two
  // different shapes do not keep reallocating it.
  slot->room = enough_for(slot->room, needs);
  if (!has_room(gpu)) slot->room = needs;
  std::exception_ptr failure;
  if (has_room(gpu) || gpu.slots.size() == 1) {
    lock.unlock();
    try {
      slot->lane.reset();
      slot->lane = gpu.make(slot->room);
    } catch (const GpuMemoryError&) {
      failure = std::current_exception();
    } catch (...) {
      lock.lock();
      gpu.failure = std::current_exception();
      lock.unlock();
    }
    lock.lock();
    if (slot->lane) return &*slot;
  }
  gpu.slots.erase(slot);
  gpu.lanes = std::max(--gpu.busy, 1);
  const size_t freed = gpu.slots.remove_if([](const Slot& other) { return !other.busy; });
  changed_.notify_all();
  if (failure && freed == 0 && gpu.slots.empty()) std::rethrow_exception(failure);
  return nullptr;
}

Dispatcher::Booking::Booking(Dispatcher& dispatcher, const Plan& plan, std::string operation)
    : owner_(dispatcher), plan_(plan), operation_(std::move(operation)) {
  const std::scoped_lock lock(owner_.mutex_);
  for (const int number : gpus_of(plan)) {
    Gpu& gpu = owner_.started(number);
    const int each = owner_.settings_.lanes > 0 ? owner_.settings_.lanes : plan.streams_per_gpu;
    gpu.lanes = each * static_cast<int>(std::ranges::count(plan.devices.gpus, number));
    gpu.pinned_allowed += pinned_on(number);
  }
}

Dispatcher::Booking::~Booking() {
  const std::scoped_lock lock(owner_.mutex_);
  for (const int number : gpus_of(plan_)) {
    Gpu& gpu = owner_.gpus_.at(number);
    gpu.pinned_allowed -= pinned_on(number);
    for (auto slot = gpu.slots.begin(); slot != gpu.slots.end() && !owner_.has_room(gpu);) {
      slot = slot->busy ? std::next(slot) : gpu.slots.erase(slot);
    }
  }
}

size_t Dispatcher::Booking::pinned_on(int gpu) const {
  return std::ranges::count(plan_.devices.gpus, gpu) * plan_.streams_per_gpu *
         pinned_bytes(plan_.needs);
}

Dispatcher::Booking::Loan Dispatcher::Booking::acquire(const Work& work) {
  if (plan_.devices.gpus.empty()) return {};
  std::unique_lock lock(owner_.mutex_);
  for (;;) {
    for (const int number : plan_.devices.gpus) {
      if (const auto& failure = owner_.gpus_.at(number).failure) std::rethrow_exception(failure);
    }
    const int device = owner_.best_of(plan_.devices, operation_, work);
    if (device == kCpu) return {};
    Gpu& gpu = owner_.gpus_.at(device);
    if (!gpu.is_free()) {
      ++gpu.waiting;
      owner_.changed_.wait(lock);
      --gpu.waiting;
    } else if (Slot* slot = owner_.take_lane(gpu, plan_.needs, lock)) {
      return {device, {slot->lane.get(), [&owner = owner_, &gpu, slot](Lane* /*used*/) {
                         const std::scoped_lock returning(owner.mutex_);
                         slot->busy = false;
                         --gpu.busy;
                         owner.changed_.notify_all();
                       }}};
    }
  }
}

void Dispatcher::Booking::record(int device, const Work& work, const Timing& timing) {
  if (device != kCpu) {
    const std::scoped_lock lock(owner_.mutex_);
    int& done = owner_.gpus_.at(device).tiles_done[operation_];
    done = std::min(done + 1, kTrialTiles);
    if (done <= kWarmingTiles) return;
  }
  owner_.history_.add(device, operation_, work, timing);
}

void Dispatcher::Booking::record_failure(int gpu) {
  const std::scoped_lock lock(owner_.mutex_);
  owner_.gpus_.at(gpu).failure = std::current_exception();
  owner_.changed_.notify_all();
}

}  // namespace halotile
