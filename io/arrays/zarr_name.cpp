#include "io/arrays/zarr_name.h"

#include "core/error.h"
#include "io/arrays/multidim.h"

namespace halotile {

std::optional<ZarrName> ZarrName::parse(const std::string& name) {
  constexpr std::string_view kStart = "ZARR:\"";
  const size_t end = name.rfind("\":/");
  // A name that goes on with indices is GDAL's own.
  if (!name.starts_with(kStart) || end == std::string::npos || end < kStart.size() ||
      name.find(':', end + 2) != std::string::npos) {
    return std::nullopt;
  }
  return ZarrName{name.substr(kStart.size(), end - kStart.size()), name.substr(end + 2)};
}

Dataset ZarrName::open() const {
  const Container container = Container::open(store);  // It owns the coordinates.
  const MdArray found = container.array_at(array);
  const size_t count = found ? GDALMDArrayGetDimensionCount(found.get()) : 0;
  if (count < 2) throw JobError("{}: it has no image {}", store, array);
  return Dataset(GDALMDArrayAsClassicDataset(found.get(), count - 1, count - 2));
}

}  // namespace halotile
