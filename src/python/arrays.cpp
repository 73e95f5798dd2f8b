#include "src/python/arrays.h"

#include "core/error.h"

namespace halotile::python {
namespace {

namespace nb = nanobind;

nb::object array_of(const RawPlanes& planes, const std::shared_ptr<MemoryImage>& image) {
  using Owner = std::shared_ptr<MemoryImage>;
  const nb::capsule owner(new Owner(image),
                          [](void* own) noexcept { delete static_cast<Owner*>(own); });
  const std::array<size_t, 3> shape = shape_of(planes);
  return nb::cast(nb::ndarray<nb::numpy>(planes.data, shape.size(), shape.data(), owner, nullptr,
                                         dtype_of(planes.type)));
}

}  // namespace

nb::dlpack::dtype dtype_of(PixelType type) {
  return visit_type(type, []<typename T>(T) { return nb::dtype<T>(); });
}

StridedPlanes planes_of(const AnyArray& array) {
  for (size_t i = 0; i < kPixelTypeNames.size(); ++i) {
    const auto type = static_cast<PixelType>(i);
    const bool is_boolean = type == PixelType::uint8 && array.dtype() == nb::dtype<bool>();
    if (array.dtype() != dtype_of(type) && !is_boolean) continue;
    const auto bytes = static_cast<int64_t>(size_of(type));
    return {static_cast<const std::byte*>(array.data()),
            {static_cast<int64_t>(array.shape(2)), static_cast<int64_t>(array.shape(1))},
            type,
            static_cast<int>(std::min<size_t>(array.shape(0), INT32_MAX)),
            array.stride(0) * bytes,
            array.stride(1) * bytes,
            array.stride(2) * bytes};
  }
  throw UsageError("the array: its type is none of a pixel's");
}

std::array<size_t, 3> shape_of(const RawPlanes& planes) {
  const auto extent = [](int64_t count) { return static_cast<size_t>(count); };
  return {extent(planes.count), extent(planes.rect.height), extent(planes.rect.width)};
}

Input input_of(const Array& values, const std::optional<Array>& holes, bool rgb,
               const InputOptions& options) {
  const StridedPlanes planes = planes_of(AnyArray(values));
  const auto nodata = options.nodata ? as_stored(planes.type, *options.nodata) : std::nullopt;
  if (options.nodata && !nodata) {
    throw UsageError("--nodata {}: the pixels of the array are {}, and none can have that value",
                     static_cast<double>(*options.nodata), name_of(planes.type));
  }
  Layers layers{{.type = planes.type}, {make_memory_reader(planes)}};
  layers.encoding.nodata.assign(std::min(planes.count, kMaxBands + 1), nodata);
  if (holes && !options.all_valid) {
    const StridedPlanes marks = planes_of(AnyArray(*holes));
    ensure(marks.size == planes.size && marks.type == PixelType::uint8 &&
               (marks.count == 1 || marks.count == planes.count),
           "a mask is of its array's shape");
    layers.encoding.masks = marks.count;
    layers.readers.push_back(make_hole_reader(marks));
  }
  return input_in_memory("the array", planes.size, std::move(layers), rgb);
}

nb::tuple arrays_of(const MemoryResult& result) {
  if (!result.image) {
    return nb::make_tuple(nb::bytes(result.points.data(), result.points.size() * sizeof(Point)),
                          nb::none(), true);
  }
  const StoredTile tile = result.image->tile();
  return nb::make_tuple(
      array_of(tile.values(), result.image),
      tile.encoding->masks > 0 ? array_of(tile.masks(), result.image) : nb::none(),
      result.is_derived);
}

}  // namespace halotile::python
