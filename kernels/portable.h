// What lets the CPU and CUDA schedules compile the same per-pixel maths.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "core/plane.h"

#ifdef __CUDACC__
#define HALOTILE_PORTABLE __host__ __device__ __forceinline__
#else
#define HALOTILE_PORTABLE inline __attribute__((always_inline))
#endif

// Goes before a short loop over a local array, so that the array can live in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define HALOTILE_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define HALOTILE_UNROLL
#else
#define HALOTILE_UNROLL _Pragma("GCC unroll 32")
#endif

namespace halotile {

// Unlike std::fmin and std::fmax, these are one instruction. A NaN in `a` comes through.
HALOTILE_PORTABLE float lesser(float a, float b) { return b < a ? b : a; }
HALOTILE_PORTABLE float greater(float a, float b) { return b > a ? b : a; }
HALOTILE_PORTABLE float limited(float value, float limit) {
  return greater(lesser(value, limit), -limit);
}

// For a positive `square`. A GPU has an instruction for it, which is good to two last bits.
HALOTILE_PORTABLE float over_root(float value, float square) {
#ifdef __CUDA_ARCH__
  return value * rsqrtf(square);
#else
  return value / std::sqrt(square);
#endif
}

// A result that is valid just where `centre` is, even if its arithmetic has overflowed.
HALOTILE_PORTABLE float as_valid_as(float centre, float result) {
  const float finite = is_valid(result) ? limited(result, FLT_MAX) : 0;
  return is_valid(centre) ? finite : kInvalid;
}

// A stencil is a function (const float* centre, stride) of the pixels around one. Its window is the
// rectangle of their offsets from the centre.
constexpr Rect square_window(int64_t side) { return {-(side / 2), -(side / 2), side, side}; }

// The pixels that a window covers while its centre is in `rect`.
constexpr Rect under_window(const Rect& rect, const Rect& window) {
  return {rect.x + window.x, rect.y + window.y, rect.width + window.width - 1,
          rect.height + window.height - 1};
}

// A pixel of a dense array whose edges wrap round, as an FFT's do.
struct Site {
  int x;
  int y;
  std::int64_t at;    // Its index,
  std::int64_t left;  // and what to add to that for each neighbour's.
  std::int64_t right;
  std::int64_t up;
  std::int64_t down;
};

}  // namespace halotile
