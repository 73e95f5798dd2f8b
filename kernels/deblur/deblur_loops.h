// Deblurring a tile by total variation, written once for any device's loop.
#pragma once

#include "kernels/deblur/admm_loops.h"
#include "kernels/deblur/gradient_loops.h"
#include "kernels/deblur/tile_ends.h"

namespace halotile::deblur {

// Deblurs each band in turn. `solve` takes a band's Problem, and leaves the result in the
// workspace's u.
template <typename Loop, typename Solve>
void deblur_bands(const Loop& loop, const Deblur& task, const Workspace& space,
                  const Solve& solve) {
  const Size psf = task.psf->size;
  float largest_gain = 0;
  for (const float tap : task.psf->taps) largest_gain += std::abs(tap);

  const Rect& observed = task.input.rect();
  const Rect place{observed.x - (psf.width - 1) / 2, observed.y - (psf.height - 1) / 2,
                   space.size.width, space.size.height};
  const Unknown unknown{static_cast<unsigned>(observed.width + psf.width - 1),
                        static_cast<unsigned>(observed.height + psf.height - 1)};
  const DeblurMethod& method = task.method;
  const bool l1 = method.fidelity == Fidelity::l1;
  const bool linear = method.light.white > 0;
  const TileEnds ends(loop, task, place);
  const BandArrays arrays{space.data, space.trust, space.u, space.level};

  for (int band = 0; band < task.input.count; ++band) {
    const DeblurBand& own = task.bands[band];
    ends.load(band, arrays, space.spare);
    const Problem<Loop> problem{
        .loop = loop,
        .space = space,
        .unknown = unknown,
        .l1 = l1,
        .weight = scaled_weight(own, l1),
        .epsilon = static_cast<float>(std::clamp(own.epsilon / own.range, 1e-9, 1e9)),
        .stiffness = largest_gain * largest_gain / (linear ? kLeastSlope : 1)};
    solve(problem);
    ends.store(band, arrays);
  }
}

// Deblurs a tile using FFTs. The caller must put the PSF's taps in the first spare array.
template <typename Loop>
void deblur_by_ffts(const Loop& loop, const Deblur& task, const Workspace& space) {
  const Spectral<Loop> spectral(loop, space, task.psf->size);
  deblur_bands(loop, task, space, [&](const Problem<Loop>& problem) {
    if (task.method.solver != DeblurSolver::admm)
      return solve_by_gradients(problem, SpectralGradients<Loop>{spectral}, task.method);
    solve_by_admm(problem, spectral, task.method.iterations, task.reblurred);
  });
}

// The CUDA schedule.
void prepare_gpu(const Deblur& task);
void run_gpu(const Deblur& task, Queue queue);

}  // namespace halotile::deblur
