// A cache that drops what was used least recently, once its entries cost more than a limit.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace halotile::view {

// Threads may share it.
template <typename T>
class Recent {
 public:
  using Held = std::shared_ptr<const T>;

  explicit Recent(size_t limit) : limit_(limit) {}
  size_t limit() const { return limit_; }

  // Returns null if there is no such entry.
  Held find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  // Returns the key's entry, which is an earlier one if there was any.
  Held add(const std::string& key, T value, size_t cost = 1) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = places_.find(key); found != places_.end()) return found->second->value;
    Held held = std::make_shared<const T>(std::move(value));
    entries_.push_front({key, held, cost});
    places_[key] = entries_.begin();
    for (total_ += cost; total_ > limit_; entries_.pop_back()) {
      total_ -= entries_.back().cost;
      places_.erase(entries_.back().key);
    }
    return held;
  }

 private:
  struct Entry {
    std::string key;
    Held value;
    size_t cost;
  };

  size_t limit_;
  size_t total_ = 0;
  std::mutex mutex_;
  std::list<Entry> entries_;
  std::unordered_map<std::string, typename std::list<Entry>::iterator> places_;
};

}  // namespace halotile::view
