// An image that halotile decodes without GDAL, through a library that can only decode it whole.
#pragma once

#include <functional>
#include <memory>

#include "io/metadata/description.h"
#include "io/read/chunk_reader.h"

namespace halotile {

struct CameraImage {
  // Decoded pixels, with each one's bands together.
  struct Pixels {
    std::shared_ptr<const void> owner;
    const void* data = nullptr;
    Size size;
    int bands = 0;  // There may be more than the description has. Its last band is then the last.
    size_t row_bytes = 0;
    int bits = 0;  // The reader scales these to fill the type.
  };

  std::string name;  // For messages.
  Size size;
  PixelType type = PixelType::uint8;
  bool premultiplied = false;
  Description description;
  size_t decoding_bytes = 0;  // The most memory that `decode` needs, with its result.
  std::function<Pixels(int threads)> decode;
};

// Returns a reader of some bands, counted from 1. It decodes the image once, when it is first read,
// and keeps the pixels in a temporary file.
std::unique_ptr<ChunkReader> make_camera_reader(const CameraImage& image, std::vector<int> bands);

}  // namespace halotile
