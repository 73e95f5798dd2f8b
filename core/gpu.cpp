#include "core/gpu.h"

#include "core/error.h"

#if HALOTILE_HAS_CUDA
#include "core/cuda.h"
#endif

namespace halotile {

#if HALOTILE_HAS_CUDA

const GpuCount& count_gpus() {
  static const GpuCount found = []() -> GpuCount {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0) return {count, ""};
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
      return {0, "no NVIDIA driver is installed"};
    }
    return {0, cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status)};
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
