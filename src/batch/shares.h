// Shares a batch's threads and memory out among its jobs, in the order in which they ask.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace halotile {

class Shares {
 public:
  Shares(int threads, std::size_t memory) : threads_(threads), memory_(memory) {}

  class Share {
   public:
    // Waits for the memory, and for half of the threads. The rest come free as the job before it
    // drains, so that they are never idle.
    Share(Shares& all, int threads, std::size_t memory);
    ~Share();
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    void keep_at_most(int threads);

   private:
    Shares& all_;
    int threads_;
    std::size_t memory_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int threads_;  // Those that are free, as is the memory.
  std::size_t memory_;
  std::int64_t asked_ = 0;
  std::int64_t served_ = 0;
};

}  // namespace halotile
