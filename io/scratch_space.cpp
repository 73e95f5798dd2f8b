#include "io/scratch_space.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "core/error.h"

namespace halotile {

ScratchSpace::ScratchSpace(std::uint64_t bytes, const Spill& spill) {
  if (!spill) {
    memory_ = HostBuffer(bytes);
    return;
  }
  // O_TMPFILE would do this in one step, but network file systems lack it.
  const auto path = *spill / fmt::format(".halotile-{}-{:x}", getpid(), std::random_device()());
  file_.emplace(path, O_RDWR | O_CREAT | O_EXCL,
                fmt::format("the scratch file in {} (see --scratch)", spill->string()));
  std::filesystem::remove(path);
  file_->resize(bytes);
}

void ScratchSpace::read(std::uint64_t offset, std::span<std::byte> into) const {
  if (file_) {
    file_->read(offset, into);
  } else {
    std::memcpy(into.data(), memory_.data() + offset, into.size());
  }
}

void ScratchSpace::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (file_) {
    file_->write(offset, bytes);
  } else {
    std::memcpy(memory_.data() + offset, bytes.data(), bytes.size());
  }
}

}  // namespace halotile
