// The GPU instructions behind a product of float16 matrices. Turing has neither the wide product
// nor the asynchronous copy, and does the same work in smaller steps.
#pragma once

#include <cstdint>

namespace halotile {

__device__ __forceinline__ std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// Starts to copy 16 bytes into shared memory, or zeros if `present` is false.
__device__ __forceinline__ void start_copy(void* to, const void* from, bool present) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(present ? 16 : 0)
               : "memory");
#else
  *static_cast<uint4*>(to) = present ? *static_cast<const uint4*>(from) : uint4{};
#endif
}

// Waits for the copies of all the block's threads.
__device__ __forceinline__ void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// Loads a warp's 16 x 16 matrix. Lane i passes the address of half i / 16 of row i % 16.
__device__ __forceinline__ uint4 load_matrix(std::uint32_t address) {
  uint4 a;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(a.x), "=r"(a.y), "=r"(a.z), "=r"(a.w)
               : "r"(address));
  return a;
}

// Adds the product of a 16 x 16 and a 16 x 8 matrix. Lane i holds columns 2 * (i % 4) and the next
// of the sum, for rows i / 4 and i / 4 + 8.
__device__ __forceinline__ void add_product(float (&sum)[4], uint4 a, uint2 b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#else
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(half == 0 ? a.x : a.z), "r"(half == 0 ? a.y : a.w), "r"(half == 0 ? b.x : b.y));
  }
#endif
}

}  // namespace halotile
