// What the CPU and CUDA schedules of TV denoising share.
#pragma once

#include "kernels/denoise/tv.h"
#include "kernels/portable.h"

namespace halotile::tv {

// The factor from f to F. With no weight, any finite F leaves f as it is.
inline float data_scale(float weight, float step) { return weight > 1e-37F ? step / weight : 0; }

// F, limited so that |q|^2 stays finite. An invalid pixel stays a NaN, which makes NaNs of v there
// and of the differences that touch it. The iteration takes those as zero, and needs no other mask.
HALOTILE_PORTABLE float scaled_data(float value, float scale) {
  constexpr float kLimit = 1e18F;
  const float scaled = value * scale;
  const float lowered = scaled > kLimit ? kLimit : scaled;
  return lowered < -kLimit ? -kLimit : lowered;
}

// The bound on |p| at (x, y): the least ratio between its alpha and its forward neighbours'.
HALOTILE_PORTABLE float dual_bound(const Plane<const float>& alpha, const Rect& domain, int64_t x,
                                   int64_t y) {
  const float own = *alpha.at(x, y);
  const auto likeness = [own](float other) {
    constexpr float kLeast = 1e-6F;
    if (own == 0 || other == 0) return 1.0F;  // That difference is zero already.
    const float ratio = own < other ? own / other : other / own;
    return ratio > kLeast ? ratio : kLeast;
  };
  const float right = x + 1 < domain.right() ? likeness(*alpha.at(x + 1, y)) : 1;
  const float below = y + 1 < domain.bottom() ? likeness(*alpha.at(x, y + 1)) : 1;
  return right < below ? right : below;
}

struct FindBound {
  Plane<const float> alpha;
  Rect domain;
  Plane<float> bound;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *bound.at(x, y) = alpha ? dual_bound(alpha, domain, x, y) : 1;
  }
};

// The pixels whose dual field matters to the output while `left` iterations are still to come.
inline Rect needed_before(int left, const Rect& output, const Rect& domain) {
  return output.grown(left + 1).clipped(domain);
}

inline Rect needed_after(const TvDenoise& task, int done) {
  return needed_before(task.iterations() - done, task.output.rect, task.input.rect);
}

// The CUDA schedule.
std::size_t scratch_bytes_gpu(Size input);
void run_gpu(const TvDenoise& task, Queue queue);

}  // namespace halotile::tv
