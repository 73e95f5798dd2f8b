// The CPU's loops over per-pixel maths, which the compiler vectorises. A schedule includes this
// after Highway, and so once for each instruction set. launch.cuh has the GPU's.
#if defined(HALOTILE_CPU_LOOP) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_LOOP
#undef HALOTILE_CPU_LOOP
#else
#define HALOTILE_CPU_LOOP
#endif

#include <hwy/highway.h>

#include "core/gpu.h"
#include "core/rect.h"
#include "kernels/portable.h"

// No pixel of a loop reads what another writes, or it could not run on a GPU either.
#ifdef __clang__
#define HALOTILE_INDEPENDENT
#else
#define HALOTILE_INDEPENDENT _Pragma("GCC ivdep")
#endif

HWY_BEFORE_NAMESPACE();
namespace halotile::HWY_NAMESPACE {

struct CpuPixelLoop {
  static constexpr Queue queue{};
  // The neighbouring columns that a step takes if it walks down them by itself.
  static constexpr int kColumns = kRowSlack;

  // Calls step(x, y) for every pixel of a rectangle.
  template <typename PerPixel>
  HWY_NOINLINE void operator()(const Rect& rect, const PerPixel& step) const {
    // Local copies, which no store through a pixel pointer can be suspected of changing.
    const PerPixel body = step;
    const Rect area = rect;
    const int64_t right = area.right();
    for (int64_t y = area.y; y < area.bottom(); ++y) {
      HALOTILE_INDEPENDENT
      for (int64_t x = area.x; x < right; ++x) body(x, y);
    }
  }

  template <typename Stencil>
  HWY_NOINLINE void stencil(const Plane<const float>& input, const Rect& /*window*/,
                            const Plane<float>& output, const Stencil& stencil) const {
    const Stencil body = stencil;
    const Rect area = output.rect;
    const int64_t stride = input.stride;
    for (int64_t y = area.y; y < area.bottom(); ++y) {
      const float* from = input.at(area.x, y);
      float* to = output.at(area.x, y);
      HALOTILE_INDEPENDENT
      for (int64_t i = 0; i < area.width; ++i) to[i] = body(from + i, stride);
    }
  }

  // Calls step(site) for every pixel of an array that wraps round. It is at least two wide.
  template <typename PerSite>
  HWY_NOINLINE void torus(Size size, const PerSite& step) const {
    const PerSite body = step;
    const int64_t width = size.width;
    const int last = static_cast<int>(width) - 1;
    for (int y = 0; y < size.height; ++y) {
      const int64_t row = y * width;
      const int64_t up = y > 0 ? -width : size.area() - width;
      const int64_t down = y + 1 < size.height ? width : width - size.area();
      for (int x = 0; x <= last; x += last) {
        body(Site{x, y, row + x, x > 0 ? -1 : last, x > 0 ? -last : 1, up, down});
      }
      HALOTILE_INDEPENDENT
      for (int x = 1; x < last; ++x) body(Site{x, y, row + x, -1, 1, up, down});
    }
  }
};

}  // namespace halotile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
