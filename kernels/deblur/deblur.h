// Deconvolution, with a network or total variation as the prior. prior_loops.h describes the first.
// The second finds the u that minimises
//
//     sum of M (k * u - f)^2 / 2  +  weight * TV(u)      for L2, or
//     sum of M |k * u - f|        +  weight * TV(u)      for L1.
//
// M is alpha, and zero where nothing was observed. u covers every pixel that the PSF k spreads into
// the input, so no guess is made about what lies beyond the input's edge or under its holes. TV(u)
// sums the length of the forward-difference gradient over that area.
//
// Exact TV turns gentle slopes into stairs, so it is smoothed near zero. ADMM uses Huber's function
// of a gradient's length x, which is x^2 / (2 epsilon) up to epsilon. The other solvers replace
// every |x| with sqrt(x^2 + epsilon^2).
//
// A photo is deblurred in linear light, not in stored values. M is then also divided by the slope
// of light against stored value, so that the weight means the same in shadows and highlights as it
// would in stored values. M is zero at a saturated pixel and around it, because the clipped light
// would cause ringing. L2 also first repairs isolated hot and dead pixels.
//
// The solvers are in admm_loops.h and gradient_loops.h.
#pragma once

#include <cstddef>
#include <span>

#include "core/gpu.h"
#include "core/plane.h"
#include "kernels/deblur/light.h"
#include "kernels/deblur/psf.h"

namespace halotile {

// With `learned_colour`, the first three bands are red, green and blue, and have the same
// parameters.
enum class DeblurPrior : std::uint8_t { tv, learned, learned_colour };
enum class Fidelity : std::uint8_t { l2, l1 };
enum class DeblurSolver : std::uint8_t { admm, nesterov, descent };

struct DeblurMethod {
  DeblurPrior prior = DeblurPrior::tv;
  Fidelity fidelity = Fidelity::l2;
  DeblurSolver solver = DeblurSolver::admm;
  int iterations = 1;
  LightCurve light;
  double saturation = INFINITY;
};

// One band's parameters. All are in pixel values, except that L1's weight has no unit.
struct DeblurBand {
  double weight = 0;
  double range = 1;  // The span of the band's values, which sets the step sizes.
  double epsilon = 0;
  double origin = 0;  // Already subtracted from the pixels, but not from the saturation level.
  double noise = 0;   // The network takes these two in place of the weight and epsilon.
  double grain = 0;
};

struct Deblur {
  Planes<const float> input;
  Plane<const float> alpha;  // Covers the input. Null if every valid pixel is opaque.
  Planes<float> output;      // Lies within the input.
  const Psf* psf = nullptr;  // In host memory, as is `bands`.
  std::span<const DeblurBand> bands;
  DeblurMethod method;
  Size domain;         // deblur_domain() of the input's size, or of any larger size.
  int64_t reach = 0;   // The halo that a tile has, unless the image's borders cut it short.
  bool holes = false;  // If false, no input pixel is invalid.
  // If true, the output is k * u instead of u, even over holes. Only ADMM supports this.
  bool reblurred = false;
  std::byte* scratch = nullptr;
};

// Returns the size of the FFTs for an input and a PSF of the given sizes.
Size deblur_domain(Size input, Size psf, DeblurPrior prior);

// Returns by how much an FFT's side must exceed the input's.
int64_t deblur_margin(int64_t psf, DeblurPrior prior);

std::size_t deblur_scratch_bytes(Size domain, DeblurPrior prior, bool on_gpu);

// Loads cuFFT, if a task with this PSF, method, bands and domain will need it.
void prepare_deblur_on_gpu(const Deblur& task);

void run_deblur(const Deblur& task, Queue queue);

}  // namespace halotile
