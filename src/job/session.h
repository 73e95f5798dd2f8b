// What the jobs of one call share: devices, memory, threads, and the means to stop them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "src/job/device_choice.h"

namespace halotile {

class Session {
 public:
  // Throws a UsageError if an option is invalid. For a batch, throws a JobError if --device names a
  // GPU that is known at once to be unavailable.
  explicit Session(Options options, std::optional<BatchShape> batch = {});

  // Creates a child session for some of `parent`'s jobs. The child has its own options, such as
  // fewer threads, and may use at most `memory` bytes of the parent's share. Both use the same
  // devices and the same overall memory limit.
  Session(Session& parent, Options options, size_t memory = SIZE_MAX);

  const Options& options() const { return options_; }
  int threads() const { return threads_; }
  bool in_batch() const { return shared_->devices.in_batch(); }

  DeviceChooser& devices() { return shared_->devices; }
  Devices choose_devices(const Demand& demand);

  MemoryLimit& memory() { return shared_->memory; }
  size_t memory_share() const { return std::min(share_, shared_->memory.for_buffers()); }

  // Counts memory that the process has taken since the session began against the limit. Does
  // nothing in a batch or a child session, where other jobs may be running.
  void measure_process();

  // Throws a MemoryShortage that names `subject`, unless `bytes` of buffers fit in this session's
  // share.
  void check_memory(size_t bytes, const std::string& subject) const;

  // Offers on_spare_memory what is left of the share beside `bytes` of buffers, and returns the
  // most that it may take. check_memory() makes this offer too.
  size_t note_need(size_t bytes) const;
  std::function<size_t(size_t spare)> on_spare_memory;

  // Appends the warning to `list` and passes it at once to Options::on_warning.
  void warn(const Warning& warning, Warnings& list) const;

  // Called as a job nears its end, with the most threads that it will keep busy from then on.
  std::function<void(int threads)> on_winding_down;

 private:
  struct Shared {
    Shared(const Options& options, std::optional<BatchShape> batch)
        : memory(options), devices(options, batch, memory) {}

    MemoryLimit memory;
    DeviceChooser devices;
  };

  Options options_;
  int threads_;
  std::shared_ptr<Shared> shared_;
  size_t share_ = SIZE_MAX;
  bool can_measure_ = false;
};

}  // namespace halotile
