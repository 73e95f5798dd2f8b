// What a caller can learn from a running job, and tell it.
#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string_view>

#include "core/rect.h"

namespace halotile {

struct Progress {
  std::string_view phase;  // Such as "processing". A job has one or a few, one after another.
  int64_t pixels_done = 0;
  int64_t pixels = 0;
};

struct Control {
  std::stop_token stop;
  std::function<void(const Progress&)> on_progress;  // Called by one thread at a time.
  std::filesystem::path scratch;                     // The folder for stores that spill.

  void report(const Progress& progress) const {
    if (on_progress) on_progress(progress);
  }
};

}  // namespace halotile
