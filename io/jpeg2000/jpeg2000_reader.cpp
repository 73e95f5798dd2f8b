#include "io/jpeg2000/jpeg2000_reader.h"

#include <atomic>

#include "core/error.h"
#include "core/pool.h"
#include "io/disk/names.h"
#include "io/gdal/gdal_reader.h"
#include "io/jpeg2000/gpu_codec.h"

namespace halotile {
namespace {

Codestream::Read reading_from(const VsiFile& file) {
  return [&file](std::uint64_t offset, size_t count) { return file.read(offset, count); };
}

// A GPU's decoder needs less of the host's memory than GDAL's, so it has the same layout.
class Jpeg2000Reader final : public ChunkReader {
 public:
  Jpeg2000Reader(std::string path, Codestream index, std::vector<int> bands,
                 std::unique_ptr<ChunkReader> on_cpu)
      : path_(std::move(path)),
        index_(std::move(index)),
        bands_(std::move(bands)),
        on_cpu_(std::move(on_cpu)),
        decoders_([this] { return GpuTileDecoder::make(gpu_, index_); }) {}

  ChunkLayout layout() const override { return on_cpu_->layout(); }
  double gpu_saving() const override { return kJpeg2000Seconds * index_.bands(); }

  void decode_on(std::optional<int> gpu) override {
    if (gpu_.exchange(gpu.value_or(kNoGpu)) != gpu) decoders_.clear();
  }

  void read(const RawPlanes& chunk) override {
    if (!read_on_gpu(chunk)) on_cpu_->read(chunk);
  }

  void release() override {
    decoders_.clear();
    on_cpu_->release();
  }

 private:
  static constexpr int kNoGpu = -1;

  // After any failure GDAL takes over, and says whether the file is damaged.
  bool read_on_gpu(const RawPlanes& chunk) try {
    if (gpu_ == kNoGpu || has_failed_) return false;
    const GdalScope gdal;
    const VsiFile file(path_);
    const int64_t tile = index_.tiles().index_of(chunk.rect);
    decoders_.borrow()->decode(index_.with_only(tile, reading_from(file)), bands_, chunk);
    return true;
  } catch (const JobError&) {
    has_failed_ = true;
    decoders_.clear();
    return false;
  }

  std::string path_;
  Codestream index_;
  std::vector<int> bands_;
  std::unique_ptr<ChunkReader> on_cpu_;
  std::atomic<int> gpu_ = kNoGpu;
  std::atomic<bool> has_failed_ = false;
  Pool<GpuTileDecoder> decoders_;
};

// Returns the type that a GPU would decode the tiles to.
std::optional<PixelType> gpu_type_of(const Codestream& index) {
  const int64_t values = index.tiles().cell.area() * index.bands();
  if (index.bands() > 4 || values > kMostGpuCodedValues) return std::nullopt;
  for (int64_t tile = 0; tile < index.tiles().count(); ++tile) {
    // No encoder adds that much, and the memory is not planned for it.
    if (std::cmp_greater(index.bytes_of(tile), 3 * values)) return std::nullopt;
  }
  if (index.bits() == 8 && !index.is_signed()) return PixelType::uint8;
  if (index.bits() <= 8 || index.bits() > 16) return std::nullopt;
  return index.is_signed() ? PixelType::int16 : PixelType::uint16;
}

}  // namespace

std::unique_ptr<ChunkReader> make_jpeg2000_reader(GDALDatasetH dataset,
                                                  const std::vector<int>& bands) {
  const std::string path = GDALGetDescription(dataset);
  if (is_remote(path) || is_in_archive(path) || nvjpeg2000_version().empty()) return nullptr;
  const VsiFile file(path);
  std::optional<Codestream> index = Codestream::index(reading_from(file), kFewestGpuCodedValues);
  const std::optional<PixelType> type = index ? gpu_type_of(*index) : std::nullopt;
  if (!index || !type || type != type_of(GDALGetRasterBand(dataset, 1)) ||
      index->bands() != GDALGetRasterCount(dataset)) {
    return nullptr;
  }
  auto on_cpu = make_gdal_reader(path, dataset, {*type, bands});
  const Grid chunks = on_cpu->layout().grid;
  if (chunks.area != index->tiles().area || chunks.cell != index->tiles().cell) return nullptr;
  return std::make_unique<Jpeg2000Reader>(path, std::move(*index), bands, std::move(on_cpu));
}

}  // namespace halotile
