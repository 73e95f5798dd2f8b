#include "src/batch/shares.h"

namespace halotile {

Shares::Share::Share(Shares& all, int threads, std::size_t memory)
    : all_(all), threads_(threads), memory_(memory) {
  std::unique_lock lock(all.mutex_);
  const std::int64_t turn = all.asked_++;
  all.changed_.wait(lock, [&] {
    return all.served_ == turn && 2 * all.threads_ >= threads && all.memory_ >= memory;
  });
  all.threads_ -= threads;
  all.memory_ -= memory;
  ++all.served_;
  all.changed_.notify_all();
}

Shares::Share::~Share() {
  const std::scoped_lock lock(all_.mutex_);
  all_.threads_ += threads_;
  all_.memory_ += memory_;
  all_.changed_.notify_all();
}

void Shares::Share::keep_at_most(int threads) {
  const std::scoped_lock lock(all_.mutex_);
  if (threads >= threads_) return;
  all_.threads_ += threads_ - threads;
  threads_ = threads;
  all_.changed_.notify_all();
}

}  // namespace halotile
