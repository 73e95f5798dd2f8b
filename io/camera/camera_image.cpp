#include "io/camera/camera_image.h"

#include <tbb/task_arena.h>

#include <mutex>

#include "core/bytes.h"
#include "core/error.h"
#include "io/disk/scratch_space.h"
#include "io/gdal/gdal.h"

namespace halotile {
namespace {

class CameraReader final : public ChunkReader {
 public:
  CameraReader(CameraImage image, std::vector<int> bands)
      : image_(std::move(image)),
        bands_(std::move(bands)),
        grid_{Rect::of(image_.size), Size{256, 256}.clipped(image_.size)} {}

  ChunkLayout layout() const override {
    return {.grid = grid_,
            .type = image_.type,
            .planes = static_cast<int>(bands_.size()),
            .fixed_bytes = image_.decoding_bytes + 1_MiB};
  }

  void read(const RawPlanes& chunk) override {
    {
      const std::scoped_lock lock(mutex_);
      if (failure_) std::rethrow_exception(failure_);
      if (!chunks_) decode();
    }
    chunks_->read(grid_.index_of(chunk.rect) * layout().chunk_bytes(), {chunk.data, chunk.bytes()});
  }

 private:
  void decode() try {
    const GdalScope gdal;
    std::error_code error;
    const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
    if (error)
      throw PathError(error.value(), "{}: its pixels need the folder TMPDIR: {}", image_.name,
                      error.message());
    const CameraImage::Pixels pixels = image_.decode(tbb::this_task_arena::max_concurrency());
    if (pixels.size != image_.size) {
      throw DamageError("{}: it decodes to {} x {} pixels, and its header says {} x {}",
                        image_.name, pixels.size.width, pixels.size.height, image_.size.width,
                        image_.size.height);
    }
    const HostBuffer buffer(layout().chunk_bytes());
    chunks_.emplace(grid_.count() * buffer.size(), Spill{folder});
    grid_.for_each(grid_.area, [&](int64_t index, const Rect& rect) {
      const RawPlanes chunk{buffer.data(), rect, image_.type, layout().planes};
      image_.type == PixelType::uint8 ? spread<std::uint8_t>(pixels, chunk)
                                      : spread<std::uint16_t>(pixels, chunk);
      chunks_->write(index * buffer.size(), {chunk.data, chunk.bytes()});
    });
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }

  template <typename T>
  void spread(const CameraImage::Pixels& pixels, const RawPlanes& chunk) const {
    constexpr int kBits = 8 * sizeof(T);
    const Rect& rect = chunk.rect;
    for (int plane = 0; plane < chunk.count; ++plane) {
      const bool is_last = bands_[plane] == std::ssize(image_.description.bands);
      const int band = (is_last ? pixels.bands : bands_[plane]) - 1;
      for (int64_t y = rect.y; y < rect.bottom(); ++y) {
        const T* from = reinterpret_cast<const T*>(static_cast<const std::byte*>(pixels.data) +
                                                   y * pixels.row_bytes) +
                        rect.x * pixels.bands + band;
        T* to = chunk.plane<T>(plane).at(rect.x, y);
        // The highest bits are repeated in the lowest, so that white stays white.
        for (int64_t x = 0; x < rect.width; ++x) {
          const unsigned value = from[x * pixels.bands];
          to[x] = value << (kBits - pixels.bits) | value >> (2 * pixels.bits - kBits);
        }
      }
    }
  }

  CameraImage image_;
  std::vector<int> bands_;
  Grid grid_;
  std::mutex mutex_;
  std::optional<ScratchSpace> chunks_;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<ChunkReader> make_camera_reader(const CameraImage& image, std::vector<int> bands) {
  return std::make_unique<CameraReader>(image, std::move(bands));
}

}  // namespace halotile
