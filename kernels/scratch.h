// Divides a stage's scratch into arrays. The same code, given no memory, counts what it needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/plane.h"

namespace halotile {

class Scratch {
 public:
  // Arrays begin on a multiple of this, as FFTs and wide loads want them to.
  static constexpr int64_t kAlignment = 256;

  explicit Scratch(std::byte* memory = nullptr)
      : memory_(memory),
        used_(memory != nullptr ? -reinterpret_cast<std::uintptr_t>(memory) % kAlignment
                                : kAlignment) {}

  template <typename T>
  T* array(std::size_t count) {
    T* taken = memory_ != nullptr ? reinterpret_cast<T*>(memory_ + used_) : nullptr;
    // The gap keeps arrays of a power of two from competing for the same sets of a cache.
    used_ += round_up(static_cast<int64_t>(count * sizeof(T)), kAlignment) + kAlignment;
    return taken;
  }

  // With slack at the end of each row.
  template <typename T>
  Plane<T> plane(const Rect& rect) {
    const int64_t stride = padded_stride(rect.width);
    return {array<T>(stride * rect.height), stride, rect};
  }

  std::size_t bytes() const { return used_; }

 private:
  std::byte* memory_;
  std::size_t used_;
};

// The bytes that a workspace takes, if it is made from a Scratch and `sizes`.
template <typename Workspace, typename... Sizes>
std::size_t scratch_bytes_of(const Sizes&... sizes) {
  Scratch counter;
  Workspace::in(counter, sizes...);
  return counter.bytes();
}

}  // namespace halotile
