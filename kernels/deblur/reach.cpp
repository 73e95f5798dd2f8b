// The solver is modelled as the linear filter conj(K) / (|K|^2 + 10 w |D|^2), where K is the PSF's
// spectrum, D the gradient's and w the weight in units of the range. Its reach is the distance
// beyond which only a small part of that filter's response lies. For L1, w / 40 in place of 10 w
// matched the halos that four PSFs needed at weights from 0.02 to 0.2. The network's first filter
// is modelled in the same way, but its ringing also ends within a few lengths of its blunting.
#include "kernels/deblur/reach.h"

#include <cmath>
#include <numeric>

#include "core/host_buffer.h"
#include "kernels/deblur/deblur_loops.h"
#include "kernels/deblur/schedule.h"

namespace halotile {
namespace {

// The part that may lie beyond the reach, as a fraction of the response's L2 norm.
constexpr double kTail = 0.003;
constexpr int64_t kMargin = 8;
constexpr int64_t kForNetwork = 32;
constexpr int64_t kLeastForNetwork = 128;  // Its rounds look this far, however small the PSF.
constexpr double kFaintSmoothing = 0.003;  // The network's at a noise of about 0.5%.
constexpr int64_t kLargestSide = 1024;

template <typename PerPixel>
void for_each_pixel(Size size, const PerPixel& body) {
  for (int64_t y = 0; y < size.height; ++y) {
    for (int64_t x = 0; x < size.width; ++x) body(x, y);
  }
}

// Returns the radius that holds all but kTail of the filter's impulse response, computed on a
// periodic square of `side` pixels.
int64_t response_radius(const Psf& psf, double smoothing, int64_t side) {
  const Size size{side, side};
  const Size half = spectrum_size(size);
  const HostBuffer real(size.area() * sizeof(float));
  const HostBuffer spectrum(half.area() * sizeof(Complex));
  const HostBuffer work(Fft::work_bytes(size, false));
  auto* response = reinterpret_cast<float*>(real.data());
  auto* gains = reinterpret_cast<Complex*>(spectrum.data());
  std::vector<float> sines(2 * side);
  for_each_pixel({2 * side, 1}, deblur::SquaredSines{size, sines.data()});

  const Fft& fft = Fft::of(size, Queue{});
  for_each_pixel(size, deblur::WrapPsf{psf.taps.data(), psf.size, size, response});
  fft.forward(response, gains, work.data(), Queue{});
  for_each_pixel(half, [&](int64_t x, int64_t y) {
    Complex& gain = gains[y * half.width + x];
    const auto divisor = static_cast<float>(squared(gain) + smoothing * (sines[x] + sines[y]));
    gain = {gain.real / divisor, -gain.imaginary / divisor};
  });
  fft.inverse(gains, response, work.data(), Queue{});

  std::vector<double> rings(side / 2 + 1);
  for_each_pixel(size, [&](int64_t x, int64_t y) {
    const double value = response[y * side + x];
    rings[std::max(std::min(x, side - x), std::min(y, side - y))] += value * value;
  });
  double allowed = kTail * kTail * std::accumulate(rings.begin(), rings.end(), 0.0);
  int64_t radius = side / 2;
  while (radius > 0 && rings[radius] <= allowed) allowed -= rings[radius--];
  return radius;
}

double smoothing_of(const DeblurMethod& method, const DeblurBand& band) {
  using namespace deblur::prior;
  if (method.prior != DeblurPrior::tv)
    return Schedule(band, 1).penalty(0, Filter::luma).on_gradients;
  return method.fidelity == Fidelity::l1 ? band.weight / 40 : 10 * band.weight / band.range;
}

}  // namespace

int64_t deblur_reach(const Psf& psf, const DeblurMethod& method,
                     std::span<const DeblurBand> bands) {
  const bool l1 = method.fidelity == Fidelity::l1;
  double smoothing = 1e3;
  for (const DeblurBand& band : bands) smoothing = std::min(smoothing, smoothing_of(method, band));
  smoothing = std::max(smoothing, 1e-7);
  const int64_t psf_side = std::max(psf.size.width, psf.size.height);
  int64_t radius = 0;
  for (int64_t side = 128; side <= kLargestSide; side *= 2) {
    if (side < 2 * psf_side) continue;
    radius = response_radius(psf, smoothing, side);
    if (radius < side * 2 / 5) break;
  }
  // The second term compensates for feathering, which uses the inner half of the halo.
  radius = std::max(radius, psf_side);
  radius += std::min<int64_t>(radius * 3 / 4, 40) + (l1 ? 3 : 1) * kMargin;
  if (method.prior == DeblurPrior::tv) return round_up(radius, 8);
  const double lengths = smoothing < kFaintSmoothing ? 6.3 : 5;
  const int64_t most = std::lround(lengths * deblur::prior::blunting_of(psf).length);
  return round_up(std::clamp(radius + kForNetwork, kLeastForNetwork, most), 8);
}

}  // namespace halotile
