// Deblurring a tile, written once for any device's loop.
#pragma once

#include <numbers>

#include "kernels/deblur/admm_steps.h"
#include "kernels/deblur/gradient_steps.h"
#include "kernels/deblur/start_steps.h"

namespace halotile::deblur {

// Lays the PSF out with its centre at the origin.
struct WrapPsf {
  const float* taps;
  Size psf;
  Size size;
  float* to;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const auto wrapped = [](int64_t at, int64_t length) { return at < length ? at : at - length; };
    const int64_t column = wrapped(x + psf.width / 2, size.width);
    const int64_t row = wrapped(y + psf.height / 2, size.height);
    const bool inside = column < psf.width && row < psf.height;
    to[y * size.width + x] = inside ? taps[row * psf.width + column] : 0;
  }
};

struct SquaredSines {
  Size size;
  float* to;

  HALOTILE_PORTABLE void operator()(int64_t at, int64_t /*row*/) const {
    const int64_t length = at < size.width ? size.width : size.height;
    const int64_t index = at < size.width ? at : at - size.width;
    const float turn =
        static_cast<float>(std::min(index, length - index)) / static_cast<float>(length);
    const float sine = 2 * std::sin(std::numbers::pi_v<float> * turn);
    to[at] = sine * sine;
  }
};

// Fills in the PSF's spectrum and the gradient's. The PSF's taps are in the first spare array.
template <typename Loop>
void transform_operators(const Loop& loop, const Fft& fft, const Workspace& space, Size psf) {
  loop(Rect::of(space.size), WrapPsf{space.spare[0], psf, space.size, space.blurred});
  fft.forward(space.blurred, space.psf, space.fft_work, loop.queue);
  loop(Rect{0, 0, space.size.width + space.size.height, 1},
       SquaredSines{space.size, space.squared_sines});
}

template <typename Loop>
void deblur_bands(const Loop& loop, const Deblur& task, const Workspace& space) {
  const Fft& fft = Fft::of(space.size, loop.queue);
  const Size psf = task.psf->size;
  transform_operators(loop, fft, space, psf);
  float largest_gain = 0;
  for (const float tap : task.psf->taps) largest_gain += std::abs(tap);

  // Where the arrays lie in the image.
  const Rect& observed = task.input.rect();
  const Rect place{observed.x - (psf.width - 1) / 2, observed.y - (psf.height - 1) / 2,
                   space.size.width, space.size.height};
  const Unknown unknown{static_cast<unsigned>(observed.width + psf.width - 1),
                        static_cast<unsigned>(observed.height + psf.height - 1)};
  const DeblurMethod& method = task.method;
  const DeblurSolver solver = method.solver;
  const int iterations = method.iterations;
  const bool l1 = method.fidelity == Fidelity::l1;

  for (int band = 0; band < task.input.count; ++band) {
    const auto [weight, range, epsilon] = task.bands[band];
    const Plane<const float> input = task.input[band];
    Plane<const float> light = input;
    if (method.light.white > 0) {
      const Plane<float> converted{space.spare[2], observed.width, observed};
      loop(observed, Linearise{input, converted, method.light});
      light = converted.view();
    }
    const Plane<const float> guess = first_guess(loop, space, light, task.holes, l1);
    loop(Rect{0, 0, 1, 1}, FindLevel{guess, space.level});
    loop(place, Load{input,
                     light,
                     task.alpha,
                     guess,
                     method,
                     space.level,
                     static_cast<float>(1 / range),
                     {space.data, place.width, place},
                     space.trust,
                     space.u});

    const Problem<Loop> problem{
        loop,
        fft,
        space,
        unknown,
        l1,
        static_cast<float>(std::min(l1 ? weight : weight / range, 1e9)),
        static_cast<float>(std::clamp(epsilon / range, 1e-9, 1e9)),
        largest_gain * largest_gain / (method.light.white > 0 ? kLeastSlope : 1)};
    if (solver == DeblurSolver::admm) solve_by_admm(problem, iterations, task.reblurred);
    if (solver == DeblurSolver::nesterov) solve_by_nesterov(problem, iterations);
    if (solver == DeblurSolver::descent) solve_by_descent(problem, iterations);

    loop(task.output.rect(), Store{input,
                                   {space.u, place.width, place},
                                   space.level,
                                   static_cast<float>(range),
                                   method.light,
                                   task.reblurred ? method.saturation : FLT_MAX,
                                   task.reblurred ? 0 : kInvalid,
                                   task.output[band]});
  }
}

// The CUDA schedule.
void run_gpu(const Deblur& task, Queue queue);

}  // namespace halotile::deblur
