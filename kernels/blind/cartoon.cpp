#include "kernels/blind/cartoon.h"

#include <cmath>

#include "kernels/blind/cartoon_steps.h"
#include "kernels/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/blind/cartoon.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace halotile::HWY_NAMESPACE {
namespace {

// The pull of u's slopes towards its edges starts at the weight, and grows in steps.
constexpr float kPullGrowth = 2.2F;
constexpr float kStrongestPull = 3;

PsfEquations draw(Canvas& canvas, const Psf& psf, float weight, std::byte* memory) {
  using namespace cartoon;  // NOLINT(google-build-using-namespace)
  const Size size = canvas.size;
  Scratch scratch(memory);
  const Workspace space = Workspace::in(scratch, size);
  Complex* const spectrum = space.spectra[0];
  Complex* const other = space.spectra[1];
  Complex* const power = space.spectra[2];
  Complex* const cross = space.spectra[3];
  const CpuPixelLoop loop;
  const Rect half = Rect::of(spectrum_size(size));
  const Frequencies frequencies{half.width, space.sines, space.sines + size.width};
  const float scale = 1 / static_cast<float>(size.area());
  const Fft& fft = Fft::of(size, Queue{});
  const auto forward = [&](const float* from, Complex* to) {
    fft.forward(from, to, space.fft_work, Queue{});
  };
  const auto inverse = [&](Complex* from, float* to) {
    fft.inverse(from, to, space.fft_work, Queue{});
  };
  const auto blur = [&](const float* from) {
    forward(from, other);
    loop(half, Product{half.width, other, space.psf, spectrum, scale});
    inverse(spectrum, space.spare);
  };

  loop(Rect{0, 0, size.width + size.height, 1}, deblur::SquaredSines{size, space.sines});
  loop(Rect::of(size), deblur::WrapPsf{psf.taps.data(), psf.size, size, space.spare});
  forward(space.spare, space.psf);
  forward(canvas.values.data(), other);
  const int steps = static_cast<int>(std::log(kStrongestPull / weight) / std::log(kPullGrowth)) + 1;
  for (int step = 0; step < std::max(steps, 1); ++step) {
    const auto pull = static_cast<float>(weight * std::pow(kPullGrowth, step));
    loop.torus(size,
               Divergence{step == 0 ? canvas.values.data() : space.u, space.spare, weight / pull});
    forward(space.spare, spectrum);
    loop(half, Solve{frequencies, space.psf, other, spectrum, pull, scale});
    inverse(spectrum, space.u);
  }
  blur(space.u);
  std::ranges::copy(canvas.known, space.known);
  loop.torus(size, Guess{space.known, space.spare, canvas.values.data()});

  std::fill_n(power, half.area(), Complex{});
  std::fill_n(cross, half.area(), Complex{});
  const auto correlate = [&](auto down) {
    loop.torus(size, KnownEdges<down>{space.known, space.u, space.spare, weight});
    blur(space.spare);
    loop.torus(size, KnownSlopes<down>{space.known, canvas.values.data(), space.spare});
    forward(space.spare, spectrum);
    loop(half, Correlate{frequencies, other, other, power, scale});
    loop(half, Correlate{frequencies, other, spectrum, cross, scale});
  };
  correlate(std::false_type{});
  correlate(std::true_type{});

  const auto around_origin = [&](Complex* from, Size wanted) {
    inverse(from, space.spare);
    std::vector<float> values;
    values.reserve(wanted.area());
    for (int64_t y = -wanted.height / 2; y <= wanted.height / 2; ++y) {
      const float* row = space.spare + (y < 0 ? y + size.height : y) * size.width;
      values.insert(values.end(), row + size.width - wanted.width / 2, row + size.width);
      values.insert(values.end(), row, row + wanted.width / 2 + 1);
    }
    return values;
  };
  PsfEquations equations{psf.size};
  equations.autocorrelation = around_origin(power, equations.offsets());
  equations.correlation = around_origin(cross, psf.size);
  return equations;
}

}  // namespace
}  // namespace halotile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halotile {
namespace {

// Bridges each gap in a periodic line by a straight line. A line without a value stays as it is.
void bridge_gaps(float* line, int64_t count, int64_t stride) {
  const auto at = [&](int64_t i) -> float& { return line[(i < count ? i : i - count) * stride]; };
  int64_t first = 0;
  while (first < count && !is_valid(at(first))) ++first;
  for (int64_t last = first, next = first + 1; first < count && next <= first + count; ++next) {
    if (!is_valid(at(next))) continue;
    for (int64_t i = last + 1; i < next; ++i) {
      at(i) = std::lerp(at(last), at(next),
                        static_cast<float>(i - last) / static_cast<float>(next - last));
    }
    last = next;
  }
}

}  // namespace

HWY_EXPORT(draw);

void PsfEquations::add(const PsfEquations& other) {
  std::ranges::transform(autocorrelation, other.autocorrelation, autocorrelation.begin(),
                         std::plus());
  std::ranges::transform(correlation, other.correlation, correlation.begin(), std::plus());
}

Size Canvas::size_for(Size picture, Size psf) {
  return {fft_length(picture.width + psf.width + 4), fft_length(picture.height + psf.height + 4)};
}

Canvas::Canvas(const GreyPicture& picture, Size psf)
    : size(size_for(picture.size, psf)), values(size.area(), kInvalid), known(size.area()) {
  for (int64_t y = 0; y < picture.size.height; ++y)
    std::copy_n(&picture.values[y * picture.size.width], picture.size.width,
                &values[y * size.width]);
}

void Canvas::make_first_guess() {
  for (size_t i = 0; i < values.size(); ++i) known[i] = is_valid(values[i]);
  for (int64_t y = 0; y < size.height; ++y) bridge_gaps(&values[y * size.width], size.width, 1);
  for (int64_t x = 0; x < size.width; ++x) bridge_gaps(&values[x], size.height, size.width);
  if (!is_valid(values.front())) std::ranges::fill(values, 0.0F);
}

std::size_t cartoon_scratch_bytes(Size canvas) {
  return scratch_bytes_of<cartoon::Workspace>(canvas);
}

PsfEquations draw_cartoon(Canvas& canvas, const Psf& psf, float weight, std::byte* scratch) {
  return HWY_DYNAMIC_DISPATCH(draw)(canvas, psf, weight, scratch);
}

}  // namespace halotile
#endif
