// All the lanes of a pass, and who gets which.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "core/pool.h"
#include "tiling/lane.h"
#include "tiling/plan.h"

namespace halotile {

class Lanes {
 public:
  using Loan = std::unique_ptr<Lane, std::function<void(Lane*)>>;

  // Returns at once. GPUs start in the background, while the first chunks are being decoded.
  Lanes(const Plan& plan, Timeline& timeline);

  // A free lane of a GPU, or else one of the CPU if it takes part, or else the next of a GPU's.
  Loan acquire();

 private:
  void start_gpu(int gpu, int streams, Timeline& timeline);
  void add_free(Lane* lane);

  TileNeeds needs_;
  bool use_cpu_;
  Pool<Lane> cpu_lanes_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Lane>> gpu_lanes_;
  std::deque<Lane*> free_;
  std::exception_ptr failure_;
  std::vector<std::jthread> starters_;  // Last, so that they end before the rest is destroyed.
};

}  // namespace halotile
