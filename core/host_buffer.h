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

}  // namespace halotile
