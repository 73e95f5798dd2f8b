#include "core/gpu_library.h"

#include <dlfcn.h>

#include "core/error.h"

namespace halotile {

GpuLibrary::GpuLibrary(std::string file) : file_(std::move(file)) {
  for (const std::string& path : {file_, HALOTILE_CUDA_LIBRARIES "/" + file_}) {
    handle_ = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  throw GpuError(fmt::format("{} cannot be loaded", file_),
                 "add its folder to LD_LIBRARY_PATH, or give --device cpu");
}

void* GpuLibrary::address_of(const char* name) const {
  if (void* address = dlsym(handle_, name)) return address;
  throw GpuError(fmt::format("{} has no function {}", file_, name), "give --device cpu");
}

}  // namespace halotile
