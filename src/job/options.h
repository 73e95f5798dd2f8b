// The options of a job, apart from its recipe.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "io/read/input.h"
#include "io/write/target.h"
#include "tiling/control.h"

namespace halotile {

inline constexpr int64_t kSmallestTile = 16;
inline constexpr int kMaxThreads = 1024;

struct Options {
  std::string device = "auto";
  Schedule schedule = Schedule::first_to_finish;
  // The file that records the devices' measured speeds. If empty, none is kept.
  std::filesystem::path history;
  std::optional<size_t> memory;
  std::optional<size_t> gpu_memory;
  std::optional<int> threads;
  std::string scratch;
  std::optional<int64_t> tile;
  std::optional<int64_t> halo;
  std::optional<Rect> window;
  InputOptions input;
  OutputOptions output;
  std::string save_psf;
  std::string save_mask;
  bool dry_run = false;
  bool quiet = false;  // `quiet` and `json` only affect how the program prints the summary.
  bool json = false;

  bool keeps_work = true;  // Whether a job that fails leaves its work for the same call to resume.
  // These two narrow `auto` for a cluster's worker, which has only the first GPU that it sees.
  bool has_one_gpu = false;
  bool prefers_gpu = false;  // However short the job, since other workers use their GPUs.

  // True if halotile is the only work in the process, as in its own program. `memory` then caps the
  // whole process, and halotile sizes GDAL's cache. Otherwise `memory` caps only halotile's own
  // buffers, and GDAL's settings are left alone.
  bool owns_process = false;

  std::stop_token stop;
  std::function<void(const Progress&)> on_progress;
  // Called for each warning as it arises. Most warnings arise before the work begins.
  std::function<void(const Warning&)> on_warning;

  // Throws a UsageError for an invalid option, naming the option, its value and what is allowed.
  void validate() const;
};

}  // namespace halotile
