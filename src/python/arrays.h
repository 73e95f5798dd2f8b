// NumPy arrays as inputs and as results. No pixel is copied on the way in or out.
#pragma once

#include <nanobind/ndarray.h>

#include "src/job/memory_job.h"

namespace halotile::python {

// An array indexed by band, row and column, with any strides.
using Array = nanobind::ndarray<nanobind::ro, nanobind::ndim<3>, nanobind::device::cpu>;

using AnyArray = nanobind::ndarray<nanobind::ro, nanobind::ndim<3>>;  // On any device.

nanobind::dlpack::dtype dtype_of(PixelType type);
std::array<size_t, 3> shape_of(const RawPlanes& planes);
// Booleans are taken as bytes. Throws a UsageError if no pixel has the array's type.
StridedPlanes planes_of(const AnyArray& array);

// Wraps `values` as an input. `holes` is true where a pixel is invalid, and has either one band or
// as many as `values`.
Input input_of(const Array& values, const std::optional<Array>& holes, bool rgb,
               const InputOptions& options);

// Returns (values, masks, whether it is derived) for an image. The masks are zero where a pixel is
// invalid, or None if there are none. For points, returns (the points as bytes, None, True).
nanobind::tuple arrays_of(const MemoryResult& result);

}  // namespace halotile::python
