// Decodes and encodes single tiles of a lossless JPEG 2000 on a GPU, through NVIDIA's nvJPEG2000.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/raw_planes.h"
#include "io/jpeg2000/codestream.h"

namespace halotile {

// Any tile takes a GPU about as long as a large one, so tiles of fewer pixels times bands than this
// are faster on the CPU. Tiles of more than the second would take much of the GPU's memory.
inline constexpr int64_t kFewestGpuCodedValues = int64_t{512} * 512;
inline constexpr int64_t kMostGpuCodedValues = int64_t{4} * 2048 * 2048;

// The time that OpenJPEG takes for a value of a noisy image, on one core.
inline constexpr double kJpeg2000Seconds = 200e-9;

// Returns the version of nvJPEG2000, or "" if none that halotile knows is installed. It does not
// start CUDA.
std::string nvjpeg2000_version();

// Only one thread may use these at a time. They throw a GpuError for any failure, and for a
// codestream that is damaged or has a feature that the library lacks.
class GpuTileDecoder {
 public:
  static std::unique_ptr<GpuTileDecoder> make(int gpu, const Codestream& index);
  virtual ~GpuTileDecoder() = default;

  // `bands`, which are counted from 1, become the planes of `tile`.
  virtual void decode(const std::string& codestream, std::span<const int> bands,
                      const RawPlanes& tile) = 0;
};

class GpuTileEncoder {
 public:
  struct Settings {
    Size tile;
    int bands = 1;  // Three are coded as luma and chroma, reversibly.
    PixelType type = PixelType::uint8;
    int bits = 8;
    int resolutions = 1;
  };
  static std::unique_ptr<GpuTileEncoder> make(int gpu, const Settings& settings);
  virtual ~GpuTileEncoder() = default;

  // Returns a whole codestream. The bands of `pixels` are interleaved.
  virtual std::string encode(const std::uint8_t* pixels, Size size) = 0;
};

}  // namespace halotile
