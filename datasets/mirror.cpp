#include "datasets/mirror.h"

#include "core/host_buffer.h"

namespace halotile {
namespace {

int64_t mirrored(int64_t position, int64_t length) {
  const int64_t offset = position % (2 * length);
  return offset < length ? offset : 2 * length - 1 - offset;
}

class MirrorReader final : public ChunkReader {
 public:
  MirrorReader(ChunkReader& scene, Size size) : size_(size) {
    const ChunkLayout layout = scene.layout();
    scene_ = {nullptr, layout.grid.area, layout.type, layout.planes};
    memory_ = HostBuffer(scene_.bytes());
    scene_.data = memory_.data();
    const HostBuffer buffer(layout.chunk_bytes());
    layout.grid.for_each(layout.grid.area, [&](int64_t /*index*/, const Rect& cell) {
      const RawPlanes chunk{buffer.data(), cell, layout.type, layout.planes};
      scene.read(chunk);
      copy_overlap(chunk, scene_);
    });
    scene.release();
  }

  ChunkLayout layout() const override {
    return {.grid = {Rect::of(size_), {256, 256}}, .type = scene_.type, .planes = scene_.count};
  }

  void read(const RawPlanes& chunk) override {
    const Rect& rect = chunk.rect;
    std::vector<int64_t> columns(rect.width);
    for (int64_t i = 0; i < rect.width; ++i) columns[i] = mirrored(rect.x + i, scene_.rect.width);
    visit_type(chunk.type, [&]<typename T>(T) {
      for (int plane = 0; plane < chunk.count; ++plane) {
        for (int64_t y = rect.y; y < rect.bottom(); ++y) {
          const T* from = scene_.plane<T>(plane).at(0, mirrored(y, scene_.rect.height));
          T* to = chunk.plane<T>(plane).at(rect.x, y);
          for (const int64_t column : columns) *to++ = from[column];
        }
      }
    });
  }

 private:
  Size size_;
  HostBuffer memory_;
  RawPlanes scene_;
};

}  // namespace

Input open_mirrored(const std::string& path, const InputOptions& options, Size size) {
  Input input = open_input(path, options);
  input.verify(Rect::of(input.size), {});
  input.to_verify.clear();
  input.size = size;
  for (auto& reader : input.layers.readers) reader = std::make_shared<MirrorReader>(*reader, size);
  return input;
}

}  // namespace halotile
