// The GPU's transforms. cuFFT is hundreds of megabytes, so it is loaded only by a job that uses it,
// and the program runs where it is not installed.
#include <cufft.h>

#include <mutex>

#include "core/error.h"
#include "core/gpu_library.h"
#include "kernels/fft/fft.h"

namespace halotile {
namespace {

struct Library {
  GpuLibrary file{fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR)};

#define HALOTILE_FUNCTION(name) decltype(::name)* const name = file.find<decltype(::name)>(#name)
  HALOTILE_FUNCTION(cufftCreate);
  HALOTILE_FUNCTION(cufftDestroy);
  HALOTILE_FUNCTION(cufftExecC2R);
  HALOTILE_FUNCTION(cufftExecR2C);
  HALOTILE_FUNCTION(cufftMakePlan2d);
  HALOTILE_FUNCTION(cufftSetAutoAllocation);
  HALOTILE_FUNCTION(cufftSetStream);
  HALOTILE_FUNCTION(cufftSetWorkArea);
#undef HALOTILE_FUNCTION
};

const Library& cufft() {
  static const Library library;
  return library;
}

void check(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  throw GpuError(fmt::format("the GPU failed to {}: {}", action,
                             status == CUFFT_ALLOC_FAILED
                                 ? "out of memory"
                                 : fmt::format("cuFFT's error {}", static_cast<int>(status))),
                 "try --device cpu");
}

class Handle {
 public:
  Handle() { check(cufft().cufftCreate(&handle_), "start cuFFT"); }
  // NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded the library.
  ~Handle() { cufft().cufftDestroy(handle_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  cufftHandle get() const { return handle_; }

 private:
  cufftHandle handle_ = 0;
};

// A cuFFT plan, shared among streams because planning is slow. Each stream supplies its own work
// area, and locks the plan only while its kernels are enqueued.
class Plan {
 public:
  Plan(Size size, cufftType type) {
    check(cufft().cufftSetAutoAllocation(handle_.get(), 0), "plan an FFT");
    check(cufft().cufftMakePlan2d(handle_.get(), static_cast<int>(size.height),
                                  static_cast<int>(size.width), type, &work_bytes_),
          "plan an FFT");
    if (work_bytes_ > Fft::work_bytes(size, true)) {
      throw GpuError(fmt::format("cuFFT wants more memory than planned for {} x {} pixels",
                                 size.width, size.height),
                     "try another --tile");
    }
  }

  template <typename From, typename To>
  void run(cufftResult (*execute)(cufftHandle, From*, To*), void* from, void* to, std::byte* work,
           Queue queue) const {
    const std::scoped_lock lock(mutex_);
    check(cufft().cufftSetStream(handle_.get(), queue.stream), "run an FFT");
    if (work_bytes_ > 0) check(cufft().cufftSetWorkArea(handle_.get(), work), "run an FFT");
    check(execute(handle_.get(), static_cast<From*>(from), static_cast<To*>(to)), "run an FFT");
  }

 private:
  Handle handle_;
  std::size_t work_bytes_ = 0;
  mutable std::mutex mutex_;
};

class Cufft final : public Fft {
 public:
  explicit Cufft(Size size) : forward_(size, CUFFT_R2C), inverse_(size, CUFFT_C2R) {}

  void forward(const float* real, Complex* spectrum, std::byte* work, Queue queue) const override {
    forward_.run(cufft().cufftExecR2C, const_cast<float*>(real), spectrum, work, queue);
  }
  void inverse(Complex* spectrum, float* real, std::byte* work, Queue queue) const override {
    inverse_.run(cufft().cufftExecC2R, spectrum, real, work, queue);
  }

 private:
  Plan forward_;
  Plan inverse_;
};

}  // namespace

void load_cufft() { cufft(); }

std::unique_ptr<Fft> plan_cufft(Size size) { return std::make_unique<Cufft>(size); }

}  // namespace halotile
