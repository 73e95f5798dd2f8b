// GPU discovery and the Queue type. Available in every build, with or without CUDA.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

struct CUstream_st;

namespace halotile {

inline constexpr bool kHasCuda = HALOTILE_HAS_CUDA != 0;

// Says where a kernel runs: immediately on the calling thread if `stream` is null, otherwise in
// order on that CUDA stream. All memory passed to the kernel must belong to the same device.
struct Queue {
  CUstream_st* stream = nullptr;
  int gpu = 0;

  bool on_gpu() const { return stream != nullptr; }
};

struct GpuCount {
  int count = 0;
  std::string why_none;
  bool is_fault = false;            // A driver is installed, but cannot be used.
  std::vector<std::string> faults;  // Per GPU: why this build cannot use it, or empty if it can.
};

// Returns why code built for compute capability `oldest` cannot run on a GPU of `capability`, or an
// empty string if it can. Capability 9.0 is written as 90.
std::string fault_of_gpu(int capability, int oldest);

// Returns the GPUs found on this machine. The first call starts the CUDA driver, which takes a
// large fraction of a second.
const GpuCount& count_gpus();

// Asks CUDA for that many hardware queues, unless it has started or the user has set
// CUDA_DEVICE_MAX_CONNECTIONS. This changes the environment, so only a program may call it, and its
// first call must come before there are other threads.
void ask_for_gpu_queues(int count);

struct GpuInfo {
  std::string name;
  std::size_t memory = 0;
  int capability = 0;  // 90 for compute capability 9.0.
};

GpuInfo describe_gpu(int index);

// Returns the CUDA runtime's version, such as "13.0", or an empty string in a build without CUDA.
std::string cuda_version();

}  // namespace halotile
