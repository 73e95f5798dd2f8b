// Owners of CUDA's handles, and the one place where its statuses are checked. Only a build with
// CUDA includes this.
//
// Stream rules: all of a tile's work goes to one stream, in order; nothing uses the default stream;
// a kernel neither allocates nor waits; and the thread that enqueued a tile waits for its last
// event before the stream's buffers are used again.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

#include "core/gpu.h"

namespace halotile {

// Throws a GpuError that ends "failed to `action`", unless `status` is success.
void check_cuda(cudaError_t status, const char* action);

// Makes GPU `index` the one that this thread's calls go to.
void select_gpu(int index);

// Page-locked host memory, which the GPU can copy to and from while it computes.
class PinnedBuffer {
 public:
  explicit PinnedBuffer(std::size_t bytes);
  std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }

 private:
  std::unique_ptr<void, decltype(&cudaFreeHost)> memory_{nullptr, cudaFreeHost};
};

class GpuBuffer {
 public:
  explicit GpuBuffer(std::size_t bytes);
  std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }

 private:
  std::unique_ptr<void, decltype(&cudaFree)> memory_{nullptr, cudaFree};
};

// On the GPU that the thread has selected.
class Stream {
 public:
  Stream();
  Queue queue() const { return {stream_.get(), gpu_}; }

 private:
  int gpu_ = 0;
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream_{nullptr, cudaStreamDestroy};
};

class Event {
 public:
  Event();
  void record(Queue queue);
  // Sleeps, and does not spin: the core is better spent on a codec.
  void wait() const;
  double seconds_since(const Event& earlier) const;

 private:
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event_{nullptr, cudaEventDestroy};
};

void upload(void* gpu, const void* host, std::size_t bytes, Queue queue);
void download(void* host, const void* gpu, std::size_t bytes, Queue queue);

}  // namespace halotile
