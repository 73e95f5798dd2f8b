// Marks per-pixel maths that the CPU and CUDA schedules both compile.
#pragma once

#ifdef __CUDACC__
#define HALOTILE_PORTABLE __host__ __device__ __forceinline__
#else
#define HALOTILE_PORTABLE inline __attribute__((always_inline))
#endif
