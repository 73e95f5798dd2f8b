#include "io/read/jpeg_ink_reader.h"

#include <algorithm>
#include <array>

#include "core/host_buffer.h"
#include "io/gdal/gdal_reader.h"

namespace halotile {
namespace {

using Inks = std::array<int, 4>;

// JFIF's formula, with 16 bits after the point. The inks are the red, green and blue that it gives.
Inks inks_of_ycck(const Inks& stored) {
  const int blue = stored[1] - 128;
  const int red = stored[2] - 128;
  const auto ink = [&](int term) { return std::clamp(stored[0] + ((term + 32768) >> 16), 0, 255); };
  return {ink(91881 * red), ink(-22554 * blue - 46802 * red), ink(116130 * blue), 255 - stored[3]};
}

Inks inks_of_cmyk(const Inks& stored) {
  return {255 - stored[0], 255 - stored[1], 255 - stored[2], 255 - stored[3]};
}

class JpegInkReader final : public ChunkReader {
 public:
  JpegInkReader(GDALDatasetH dataset, std::vector<int> bands)
      : stored_(make_gdal_reader(GDALGetDescription(dataset), dataset,
                                 {PixelType::uint8, {1, 2, 3, 4}})),
        is_ycck_(GDALGetRasterColorInterpretation(GDALGetRasterBand(dataset, 1)) ==
                 GCI_YCbCr_YBand),
        bands_(std::move(bands)) {}

  ChunkLayout layout() const override {
    ChunkLayout layout = stored_->layout();
    layout.thread_bytes += layout.chunk_bytes();
    layout.planes = static_cast<int>(bands_.size());
    return layout;
  }

  void read(const RawPlanes& chunk) override {
    const int64_t area = chunk.rect.area();
    const HostBuffer buffer(4 * area);
    stored_->read({buffer.data(), chunk.rect, PixelType::uint8, 4});
    const auto* from = reinterpret_cast<const std::uint8_t*>(buffer.data());
    for (int64_t i = 0; i < area; ++i) {
      const Inks stored{from[i], from[area + i], from[2 * area + i], from[3 * area + i]};
      const Inks inks = is_ycck_ ? inks_of_ycck(stored) : inks_of_cmyk(stored);
      for (int plane = 0; plane < chunk.count; ++plane)
        chunk.plane<std::uint8_t>(plane).data[i] = inks[bands_[plane] - 1];
    }
  }

  void release() override { stored_->release(); }

 private:
  std::unique_ptr<ChunkReader> stored_;
  bool is_ycck_;
  std::vector<int> bands_;
};

}  // namespace

std::unique_ptr<ChunkReader> make_jpeg_ink_reader(GDALDatasetH dataset,
                                                  const std::vector<int>& bands) {
  if (GDALGetRasterCount(dataset) != 4 ||
      type_of(GDALGetRasterBand(dataset, 1)) != PixelType::uint8)
    return nullptr;
  return std::make_unique<JpegInkReader>(dataset, bands);
}

}  // namespace halotile
