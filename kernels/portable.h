// What lets the CPU and CUDA schedules compile the same per-pixel maths.
#pragma once

#include <cstdint>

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
