// The owner of a block of host memory.
#pragma once

#include <cstddef>
#include <memory>

namespace halotile {

// Page-aligned memory straight from the system, so that it is resident only once touched and stops
// being so when freed, whatever malloc's habits. That is what lets a plan predict resident memory.
class HostBuffer {
 public:
  HostBuffer() = default;
  explicit HostBuffer(std::size_t bytes);

  std::byte* data() const { return memory_.get(); }
  std::size_t size() const { return memory_.get_deleter().bytes; }

 private:
  struct Release {
    std::size_t bytes;
    void operator()(std::byte* memory) const;
  };
  std::unique_ptr<std::byte, Release> memory_{nullptr, Release{0}};
};

// While it lives, buffers that are freed are kept, up to `limit` bytes, for the next of the same
// size. Clearing one takes a tenth of the time that the system needs to map and fault it in.
class BufferRecycling {
 public:
  explicit BufferRecycling(std::size_t limit);
  ~BufferRecycling();
  BufferRecycling(const BufferRecycling&) = delete;
  BufferRecycling& operator=(const BufferRecycling&) = delete;

 private:
  std::size_t limit_;
};

}  // namespace halotile
