// Turns the user's options and the machine's limits into a job's devices and budgets, and refuses a
// job that cannot fit them.
#pragma once

#include <filesystem>
#include <string>

#include "src/options.h"
#include "tiling/plan.h"

namespace halotile {

// The value of --device.
class DeviceRequest {
 public:
  // Throws a UsageError if `text` names no devices.
  explicit DeviceRequest(std::string text);

  bool automatic() const { return text_ == "auto"; }
  bool names_gpu() const { return every_gpu_ || !named_.gpus.empty(); }
  bool names_cpu() const { return named_.cpu; }

  // For `auto`, every GPU. Throws a JobError if one that was asked for is not there.
  Devices named() const;

 private:
  std::string text_;
  Devices named_{.cpu = false};
  bool every_gpu_ = false;
};

// "cpu", "gpu:0" or "cpu,gpu:0,gpu:1".
std::string name_of(const Devices& devices);

// The memory that --memory leaves for a job's buffers.
class MemoryLimit {
 public:
  // Measures the process as it now is, so it comes after opening files and before starting a GPU.
  explicit MemoryLimit(const Options& options);

  void set_aside(size_t bytes) { taken_ += bytes; }

  size_t for_buffers() const { return cap_ - std::min(cap_, taken_); }
  size_t total_with(size_t buffers) const { return taken_ + buffers; }

  // Throws a JobError that gives the amount needed, unless `buffers` fit.
  void check(size_t buffers, const std::string& input, const std::string& other_way_out = "") const;

 private:
  size_t cap_;
  size_t taken_;
  bool given_;
};

Budget make_budget(const Options& options, const MemoryLimit& memory, Devices devices);

// Throws a JobError if the disk that holds `folder` has less than `bytes` free.
void check_disk(const std::filesystem::path& folder, std::uint64_t bytes, const std::string& what);

}  // namespace halotile
