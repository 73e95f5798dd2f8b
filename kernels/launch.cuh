// What the CUDA schedules share: checked launches, wide loads and stores, and a kernel that visits
// every pixel.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/cuda.h"
#include "core/rect.h"
#include "kernels/portable.h"

namespace halotile {

// The blocks that cover `size` when each answers for `block` pixels.
inline dim3 blocks_for(Size size, Size block) {
  return {static_cast<unsigned>(ceil_div(size.width, block.width)),
          static_cast<unsigned>(ceil_div(size.height, block.height))};
}

template <typename Argument>
void launch(void (*kernel)(Argument), dim3 blocks, dim3 threads, Queue queue, Argument argument) {
  void* arguments[] = {&argument};
  check_cuda(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, threads, arguments, 0,
                              queue.stream),
             "launch a kernel");
}

// Four neighbouring floats move as one 16-byte access where they can. Only those numbered from
// `first` up to `last` exist; a load gives `missing` for the others.
__device__ __forceinline__ bool is_whole_run(const float* address, int first, int last) {
  return first <= 0 && last >= 4 && reinterpret_cast<std::uintptr_t>(address) % 16 == 0;
}

__device__ __forceinline__ void load_run(const float* from, float (&run)[4], int first, int last,
                                         float missing) {
  if (is_whole_run(from, first, last)) {
    const float4 all = __ldg(reinterpret_cast<const float4*>(from));
    run[0] = all.x;
    run[1] = all.y;
    run[2] = all.z;
    run[3] = all.w;
  } else {
#pragma unroll
    for (int i = 0; i < 4; ++i) run[i] = i >= first && i < last ? __ldg(from + i) : missing;
  }
}

__device__ __forceinline__ void store_run(float* to, const float (&run)[4], int first, int last) {
  if (is_whole_run(to, first, last)) {
    *reinterpret_cast<float4*>(to) = {run[0], run[1], run[2], run[3]};
  } else {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i >= first && i < last) to[i] = run[i];
    }
  }
}

template <typename PerPixel>
struct PixelLoop {
  Rect rect;
  PerPixel body;
};

template <typename PerPixel>
__global__ void pixel_loop_kernel(const __grid_constant__ PixelLoop<PerPixel> loop) {
  const int64_t x = loop.rect.x + int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (x >= loop.rect.right()) return;
  for (int64_t y = loop.rect.y + int64_t{blockIdx.y} * blockDim.y + threadIdx.y;
       y < loop.rect.bottom(); y += int64_t{gridDim.y} * blockDim.y) {
    loop.body(x, y);
  }
}

template <typename PerSite>
struct OnTorus {
  Size size;
  PerSite body;

  __device__ void operator()(int64_t x, int64_t y) const {
    const int64_t width = size.width;
    body(Site{static_cast<int>(x), static_cast<int>(y), y * width + x, x > 0 ? -1 : width - 1,
              x + 1 < width ? 1 : 1 - width, y > 0 ? -width : size.area() - width,
              y + 1 < size.height ? width : width - size.area()});
  }
};

// The GPU's side of CpuPixelLoop.
struct GpuPixelLoop {
  Queue queue;

  template <typename PerSite>
  void torus(Size size, const PerSite& body) const {
    (*this)(Rect::of(size), OnTorus<PerSite>{size, body});
  }

  template <typename PerPixel>
  void operator()(const Rect& rect, const PerPixel& body) const {
    if (rect.empty()) return;
    dim3 blocks = blocks_for(rect.size(), {128, 8});  // Each thread takes about four rows.
    blocks.y = std::min(blocks.y, 65535U);
    launch(pixel_loop_kernel<PerPixel>, blocks, {128, 2}, queue, PixelLoop<PerPixel>{rect, body});
  }
};

}  // namespace halotile
