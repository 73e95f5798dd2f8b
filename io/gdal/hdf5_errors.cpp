#include "io/gdal/hdf5_errors.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace halotile {
namespace {

// HDF5 comes with GDAL or with one of its plug-ins, under a name that differs between systems.
std::vector<std::string> loaded_hdf5_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* found) {
        if (std::string_view(library->dlpi_name).find("/libhdf5") != std::string_view::npos)
          static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace

void silence_hdf5() {
  thread_local bool is_silent = false;
  if (is_silent) return;
  for (const std::string& path : loaded_hdf5_libraries()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    const auto ask = reinterpret_cast<int (*)(bool*)>(dlsym(library, "H5is_library_threadsafe"));
    const auto set_handler =
        reinterpret_cast<int (*)(std::int64_t, void*, void*)>(dlsym(library, "H5Eset_auto2"));
    // Without thread safety, all threads share one handler.
    bool is_per_thread = false;
    if (ask != nullptr && set_handler != nullptr && ask(&is_per_thread) >= 0 && is_per_thread)
      set_handler(0, nullptr, nullptr);
    dlclose(library);
    is_silent = true;
  }
}

}  // namespace halotile
