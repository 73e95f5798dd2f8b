#include "core/host_buffer.h"

#include <sys/mman.h>

#include <cstdlib>

#include "core/bytes.h"
#include "core/error.h"

namespace halotile {
namespace {

#ifdef __SANITIZE_ADDRESS__
// AddressSanitizer guards the ends of malloc's blocks only.
void* allocate(size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, 4_KiB, bytes) == 0 ? memory : nullptr;
}
void release(void* memory, size_t /*bytes*/) { std::free(memory); }
#else
void* allocate(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  if (bytes >= 2_MiB) madvise(memory, bytes, MADV_HUGEPAGE);  // Only a hint: it may fail.
  return memory;
}
void release(void* memory, size_t bytes) { munmap(memory, bytes); }
#endif

}  // namespace

HostBuffer::HostBuffer(size_t bytes) {
  if (bytes == 0) return;
  memory_ = {static_cast<std::byte*>(allocate(bytes)), Release{bytes}};
  if (!memory_) {
    throw JobError("the system refused {} of memory; give a smaller --memory", format_bytes(bytes));
  }
}

void HostBuffer::Release::operator()(std::byte* memory) const { release(memory, bytes); }

}  // namespace halotile
