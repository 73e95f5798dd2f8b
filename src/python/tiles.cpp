#include "src/python/tiles.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include "src/python/arrays.h"
#include "src/python/tile_desk.h"

namespace halotile::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

// Returns a NumPy array of its own, which the function may keep, or a DLPack capsule.
nb::object planes_for_python(nb::pointer_and_handle<TileRequest> request, bool validity) {
  const UserTile& tile = request.p->tile();
  const RawPlanes& planes = validity ? tile.valid : tile.pixels;
  const nb::dlpack::dtype type = validity ? nb::dtype<bool>() : dtype_of(planes.type);
  const std::array<size_t, 3> shape = shape_of(planes);
  if (tile.queue.on_gpu()) {
    return nb::cast(nb::ndarray<>(planes.data, shape.size(), shape.data(), request.h, nullptr, type,
                                  nb::device::cuda::value, tile.queue.gpu));
  }
  using Bytes = std::vector<std::byte>;
  auto* bytes = new Bytes(request.p->copy_of(planes));
  const nb::capsule owner(bytes, [](void* own) noexcept { delete static_cast<Bytes*>(own); });
  return nb::cast(
      nb::ndarray<nb::numpy>(bytes->data(), shape.size(), shape.data(), owner, nullptr, type));
}

}  // namespace

void bind_tiles(nb::module_& module) {
  nb::class_<TileRequest>(module, "TileRequest")
      .def_prop_ro("rect",
                   [](const TileRequest& request) {
                     const auto [x, y, width, height] = request.tile().pixels.rect;
                     return std::tuple(x, y, width, height);
                   })
      .def_prop_ro("place", [](const TileRequest& request) { return request.tile().place(); })
      .def_prop_ro("bands", [](const TileRequest& request) { return request.tile().pixels.count; })
      .def_prop_ro("type",
                   [](const TileRequest& request) {
                     return std::string(name_of(request.tile().pixels.type));
                   })
      .def_prop_ro("gpu",
                   [](const TileRequest& request) {
                     const Queue& queue = request.tile().queue;
                     return queue.on_gpu() ? std::optional(queue.gpu) : std::nullopt;
                   })
      .def_prop_ro("stream",
                   [](const TileRequest& request) {
                     return reinterpret_cast<std::uintptr_t>(request.tile().queue.stream);
                   })
      .def_prop_ro("is_done", &TileRequest::is_done)
      .def("planes", planes_for_python)
      .def(
          "answer",
          [](TileRequest& request, const AnyArray& result) {
            request.answer(planes_of(result));
            // The caller holds this, and with it the memory.
            return nb::capsule(new AnyArray(result),
                               [](void* own) noexcept { delete static_cast<AnyArray*>(own); });
          },
          "result"_a.noconvert());
}

}  // namespace halotile::python
