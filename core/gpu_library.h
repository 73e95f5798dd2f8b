// One of NVIDIA's libraries. Only a job that uses it loads it, so the program runs where it is not
// installed. Only builds with CUDA include this header.
#pragma once

#include <string>

namespace halotile {

// It is never unloaded, since its objects may live until the process ends.
class GpuLibrary {
 public:
  // These throw a GpuError if the file or the function is missing.
  explicit GpuLibrary(std::string file);

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace halotile
