// The CPU's transforms. Plans are estimated and never measured, since a measured plan, and with it
// the last bits of a result, would differ from run to run. FFTW's own estimate for two dimensions
// strides through memory and takes up to twice as long as gathering a few columns at a time.
#include <fftw3.h>

#include "core/error.h"
#include "core/host_buffer.h"
#include "kernels/fft/fft.h"

namespace halotile {
namespace {

// Columns at a time: two cache lines of each row.
constexpr int kBatch = 16;

// The gap keeps the columns of a power of two out of each other's cache sets.
int64_t column_pitch(Size size) { return size.height + 8; }

fftwf_complex* as_fftw(Complex* values) { return reinterpret_cast<fftwf_complex*>(values); }

class Fftw final : public Fft {
 public:
  explicit Fftw(Size size) : size_(size), half_(spectrum_size(size).width) {
    // An estimate looks at these arrays' alignment, and touches none of their pages.
    const HostBuffer real_memory(size.area() * sizeof(float));
    const HostBuffer spectrum_memory(half_ * size.height * sizeof(Complex));
    const HostBuffer work(fftw_work_bytes(size));
    auto* real = reinterpret_cast<float*>(real_memory.data());
    auto* spectrum = reinterpret_cast<fftwf_complex*>(spectrum_memory.data());
    auto* gathered = reinterpret_cast<fftwf_complex*>(work.data());
    const auto width = static_cast<int>(size.width);
    const auto height = static_cast<int>(size.height);
    const auto half = static_cast<int>(half_);
    const auto pitch = static_cast<int>(column_pitch(size));
    const auto columns = [&](int sign) {
      return fftwf_plan_many_dft(1, &height, kBatch, gathered, nullptr, 1, pitch,
                                 gathered + kBatch * pitch, nullptr, 1, pitch, sign, FFTW_ESTIMATE);
    };
    rows_forward_.reset(fftwf_plan_many_dft_r2c(1, &width, height, real, nullptr, 1, width,
                                                spectrum, nullptr, 1, half, FFTW_ESTIMATE));
    rows_inverse_.reset(fftwf_plan_many_dft_c2r(1, &width, height, spectrum, nullptr, 1, half, real,
                                                nullptr, 1, width, FFTW_ESTIMATE));
    columns_forward_.reset(columns(FFTW_FORWARD));
    columns_inverse_.reset(columns(FFTW_BACKWARD));
    ensure(rows_forward_ && rows_inverse_ && columns_forward_ && columns_inverse_,
           "FFTW can plan any size");
  }

  void forward(const float* real, Complex* spectrum, std::byte* work,
               Queue /*queue*/) const override {
    fftwf_execute_dft_r2c(rows_forward_.get(), const_cast<float*>(real), as_fftw(spectrum));
    transform_columns(columns_forward_, spectrum, work);
  }

  void inverse(Complex* spectrum, float* real, std::byte* work, Queue /*queue*/) const override {
    transform_columns(columns_inverse_, spectrum, work);
    fftwf_execute_dft_c2r(rows_inverse_.get(), as_fftw(spectrum), real);
  }

 private:
  struct Destroy {
    void operator()(fftwf_plan plan) const { fftwf_destroy_plan(plan); }
  };
  using Plan = std::unique_ptr<fftwf_plan_s, Destroy>;

  void transform_columns(const Plan& plan, Complex* spectrum, std::byte* work) const {
    const int64_t pitch = column_pitch(size_);
    const int64_t height = size_.height;
    const int64_t half = half_;
    auto* gathered = reinterpret_cast<Complex*>(work);
    Complex* transformed = gathered + kBatch * pitch;
    for (int64_t first = 0; first < half; first += kBatch) {
      const int64_t count = std::min<int64_t>(kBatch, half - first);
      for (int64_t y = 0; y < height; ++y) {
        const Complex* row = spectrum + y * half + first;
        __builtin_prefetch(row + 8 * half + kBatch / 2);
        __builtin_prefetch(row + 8 * half + kBatch);
        for (int64_t i = 0; i < count; ++i) gathered[i * pitch + y] = row[i];
      }
      fftwf_execute_dft(plan.get(), as_fftw(gathered), as_fftw(transformed));
      for (int64_t y = 0; y < height; ++y) {
        Complex* row = spectrum + y * half + first;
        for (int64_t i = 0; i < count; ++i) row[i] = transformed[i * pitch + y];
      }
    }
  }

  Size size_;
  int64_t half_;
  Plan rows_forward_;
  Plan rows_inverse_;
  Plan columns_forward_;
  Plan columns_inverse_;
};

}  // namespace

std::size_t fftw_work_bytes(Size size) { return column_pitch(size) * 2 * kBatch * sizeof(Complex); }

std::unique_ptr<Fft> plan_fftw(Size size) { return std::make_unique<Fftw>(size); }

}  // namespace halotile
