#include "io/read/memory_image.h"

#include <gdal.h>

#include <cstring>
#include <span>

#include "core/error.h"
#include "io/formats/format.h"

namespace halotile {
namespace {

class StridedReader final : public ChunkReader {
 public:
  StridedReader(const StridedPlanes& planes, bool inverts) : planes_(planes), inverts_(inverts) {}

  ChunkLayout layout() const override {
    const Size chunk = chunk_for(planes_.size, {256, 1}, planes_.count * size_of(planes_.type));
    return {.grid = {Rect::of(planes_.size), chunk}, .type = planes_.type, .planes = planes_.count};
  }

  void read(const RawPlanes& chunk) override {
    const Rect& rect = chunk.rect;
    for (int64_t y = rect.y; y < rect.bottom(); ++y) {
      for (int plane = 0; plane < planes_.count; ++plane) {
        copy_row(planes_.data + plane * planes_.plane_step + y * planes_.row_step +
                     rect.x * planes_.pixel_step,
                 chunk.at(plane, rect.x, y), rect.width);
      }
    }
    if (!inverts_) return;
    for (std::byte& hole : std::span(chunk.data, chunk.bytes())) {
      hole = hole == std::byte{0} ? std::byte{255} : std::byte{0};
    }
  }

 private:
  void copy_row(const std::byte* from, std::byte* to, int64_t count) const {
    visit_type(planes_.type, [&, step = planes_.pixel_step]<typename T>(T) {
      if (step == sizeof(T)) {
        std::memcpy(to, from, count * sizeof(T));
        return;
      }
      for (int64_t x = 0; x < count; ++x)
        std::memcpy(to + x * sizeof(T), from + x * step, sizeof(T));
    });
  }

  StridedPlanes planes_;
  bool inverts_;
};

}  // namespace

std::shared_ptr<ChunkReader> make_memory_reader(const StridedPlanes& planes) {
  return std::make_shared<StridedReader>(planes, false);
}

std::shared_ptr<ChunkReader> make_hole_reader(const StridedPlanes& holes) {
  return std::make_shared<StridedReader>(holes, true);
}

Planes<float> MemoryImage::floats() const {
  ensure(encoding_.type == PixelType::float32, "an image that is read as floats holds them");
  return {tile().values().plane<float>(0), rect_.area(), encoding_.planes()};
}

Layers MemoryImage::layers() const {
  Layers layers{encoding_, {make_memory_reader(StridedPlanes::of(tile().values()))}};
  if (encoding_.masks > 0) {
    layers.readers.push_back(make_memory_reader(StridedPlanes::of(tile().masks())));
  }
  return layers;
}

Input input_in_memory(std::string name, Size size, Layers layers, bool rgb) {
  const int planes = layers.encoding.planes();
  if (size.area() == 0 || planes == 0) throw UsageError("{}: it has no pixels", name);
  if (std::max(size.width, size.height) > kMaxSide || planes > kMaxBands) {
    throw UsageError("{}: {} x {} pixels in {} bands is past the limits of {} a side and {} bands",
                     name, size.width, size.height, planes, kMaxSide, kMaxBands);
  }
  if (rgb && planes != 3) throw UsageError("{}: RGB has three bands, and it has {}", name, planes);
  Input input{
      .path = std::move(name), .driver = kMemoryDriver, .size = size, .layers = std::move(layers)};
  input.description.bands.resize(planes);
  for (int band = 0; rgb && band < 3; ++band) {
    input.description.bands[band].colour = GCI_RedBand + band;
  }
  return input;
}

}  // namespace halotile
