// The caller's interface to a running job: cancellation, progress reports and shared resources.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "core/rect.h"

namespace halotile {

class Checkpoints;
class Dispatcher;

enum class Schedule : std::uint8_t {
  first_free,      // --schedule static
  first_to_finish  // --schedule dynamic
};

struct Progress {
  std::string_view phase;  // Such as "processing". A job has one or more phases, in sequence.
  int64_t pixels_done = 0;
  int64_t pixels = 0;
  // Text to show in place of the pixel rate. If set, the counts are not in pixels.
  std::string_view remark;

  double share() const {
    return pixels > 0 ? static_cast<double>(pixels_done) / static_cast<double>(pixels) : 1;
  }
};

struct Control {
  std::stop_token stop;
  std::function<void(const Progress&)> on_progress;  // Called by one thread at a time.
  std::filesystem::path scratch;                     // The folder for stores that spill to disk.
  // The size of the output's write-behind buffer, or zero if the budget has no room for one.
  size_t ring_bytes = 0;
  // The memory that the passes had, beyond what finishing the output needs.
  size_t spare_commit_bytes = 0;
  std::optional<int> codec_gpu;  // The GPU that may encode the output.
  // Whether to throw a PrecisionError if float32 would lose significant digits of the input.
  bool keeps_digits = false;

  // The remaining members are optional, and are used only by passes.
  Dispatcher* dispatcher = nullptr;
  std::string operation;  // The work's name in the dispatcher's history.
  Checkpoints* checkpoints = nullptr;
  std::function<void()> on_draining;  // Called once the job's last tile has started.

  void report(const Progress& progress) const {
    if (on_progress) on_progress(progress);
  }
};

}  // namespace halotile
