#include "core/gpu.h"

#include <cstdlib>

#include "core/error.h"

#if HALOTILE_HAS_CUDA
#include "core/cuda.h"
#endif

namespace halotile {

std::string fault_of_gpu(int capability, int oldest) {
  if (capability >= oldest) return {};
  return fmt::format("its compute capability is {}.{}, and this build needs {}.{} or later",
                     capability / 10, capability % 10, oldest / 10, oldest % 10);
}

void ask_for_gpu_queues(int count) {
  constexpr const char* kVariable = "CUDA_DEVICE_MAX_CONNECTIONS";
  static const bool is_free = std::getenv(kVariable) == nullptr;
  if (is_free) setenv(kVariable, std::to_string(count).c_str(), /*replace=*/1);
}

#if HALOTILE_HAS_CUDA

const GpuCount& count_gpus() {
  static const GpuCount found = []() -> GpuCount {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
      return {0, "no NVIDIA driver is installed"};
    }
    if (status == cudaErrorInsufficientDriver) {
      return {0,
              fmt::format("NVIDIA's driver supports CUDA {}.{}, and this build needs {}",
                          driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000),
              true};
    }
    if (status != cudaSuccess || count == 0) {
      const bool is_fault =
          status != cudaSuccess && status != cudaErrorNoDevice && status != cudaErrorStubLibrary;
      return {0, cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status), is_fault};
    }
    GpuCount gpus{count};
    for (int gpu = 0; gpu < count; ++gpu) {
      int major = 0;
      int minor = 0;
      cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, gpu);
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, gpu);
      gpus.faults.push_back(fault_of_gpu(10 * major + minor, HALOTILE_OLDEST_GPU));
    }
    return gpus;
  }();
  return found;
}

GpuInfo describe_gpu(int index) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, index), "describe itself");
  return {properties.name, properties.totalGlobalMem, properties.major * 10 + properties.minor};
}

std::string cuda_version() {
  return fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

#else

const GpuCount& count_gpus() {
  static const GpuCount none{0, "this build of halotile has no CUDA"};
  return none;
}

GpuInfo describe_gpu(int index) { throw JobError("gpu:{}: {}", index, count_gpus().why_none); }

std::string cuda_version() { return {}; }

#endif

}  // namespace halotile
