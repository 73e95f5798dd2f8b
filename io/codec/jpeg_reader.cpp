#include "io/codec/jpeg_reader.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/error.h"
#include "io/codec/jpeg_state.h"
#include "io/read/read_traits.h"
#include "io/tiff/tiff_samples.h"

namespace halotile {
namespace {

// Feeds libjpeg from any file that GDAL can reach.
class JpegBytes : public jpeg_source_mgr {
 public:
  explicit JpegBytes(const std::string& path) : jpeg_source_mgr(), file_(path) {
    init_source = term_source = [](j_decompress_ptr /*jpeg*/) {};
    resync_to_restart = jpeg_resync_to_restart;
    fill_input_buffer = [](j_decompress_ptr jpeg) -> boolean {
      static_cast<JpegBytes*>(jpeg->src)->fill();
      return TRUE;
    };
    skip_input_data = [](j_decompress_ptr jpeg, long count) {
      static_cast<JpegBytes*>(jpeg->src)->skip(std::max(count, 0L));
    };
  }

 private:
  void fill() {
    bytes_in_buffer = file_.read(offset_, std::as_writable_bytes(std::span(piece_)));
    if (bytes_in_buffer == 0) throw DamageError("Premature end of JPEG file");
    next_input_byte = piece_.data();
    offset_ += bytes_in_buffer;
  }

  void skip(size_t count) {
    const size_t held = std::min(count, bytes_in_buffer);
    next_input_byte += held;
    bytes_in_buffer -= held;
    offset_ += count - held;
  }

  VsiFile file_;
  std::uint64_t offset_ = 0;
  std::array<JOCTET, 64_KiB> piece_{};
};

class JpegRows {
 public:
  JpegRows(const std::string& path, Size size, int samples)
      : bytes_(path), jpeg_([this](const std::string& message, bool is_warning) {
          // Stray bytes between the headers change no pixel.
          if (!is_warning || (has_headers_ && message.starts_with("Corrupt JPEG data")))
            throw DamageError("{}", message);
        }) {
    jpeg_decompress_struct& jpeg = jpeg_.state;
    jpeg.src = &bytes_;
    jpeg.progress = &monitor_;
    jpeg_read_header(&jpeg, TRUE);
    has_headers_ = true;
    if (Size{jpeg.image_width, jpeg.image_height} != size || jpeg.num_components != samples)
      throw DamageError("its header has changed");
    jpeg_start_decompress(&jpeg);
  }

  int64_t count() const { return jpeg_.state.output_scanline; }
  void read(JSAMPROW row) { jpeg_read_scanlines(&jpeg_.state, &row, 1); }

 private:
  // Each scan goes over the whole image, however few bytes it has. The limit is GDAL's.
  static void count_scans(j_common_ptr jpeg) {
    if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > 100)
      throw DamageError("it has more than 100 scans");
  }

  JpegBytes bytes_;
  bool has_headers_ = false;
  jpeg_progress_mgr monitor_{.progress_monitor = count_scans};
  JpegState<jpeg_decompress_struct> jpeg_;
};

class JpegReader final : public ChunkReader {
 public:
  JpegReader(GDALDatasetH dataset, const std::vector<int>& bands)
      : path_(GDALGetDescription(dataset)),
        size_(size_of_dataset(dataset)),
        samples_{.width = size_.width, .samples = GDALGetRasterCount(dataset)},
        traits_(read_traits(dataset)) {
    for (const int band : bands) routes_.push_back({band - 1, static_cast<int>(routes_.size())});
  }

  ChunkLayout layout() const override {
    return {.grid = {Rect::of(size_), chunk_for(size_, {size_.width, 1}, routes_.size())},
            .planes = static_cast<int>(routes_.size()),
            .sequential = true,
            .fixed_bytes = traits_.fixed_bytes,
            .thread_bytes = traits_.handle_bytes};
  }

  void read(const RawPlanes& chunk) override try {
    const GdalScope gdal;
    if (!rows_ || rows_->count() > chunk.rect.y) {
      rows_.reset();
      rows_ = std::make_unique<JpegRows>(path_, size_, samples_.samples);
    }
    std::vector<JSAMPLE> row(2 * samples_.row_bytes());
    for (int64_t y = rows_->count(); y < chunk.rect.bottom(); ++y) {
      rows_->read(row.data());
      if (y < chunk.rect.y) continue;
      // By Adobe's convention, 255 is no ink.
      if (samples_.samples == 4) std::ranges::for_each(row, [](JSAMPLE& ink) { ink = ~ink; });
      read_samples(samples_, std::as_writable_bytes(std::span(row)), {0, y, size_.width, 1},
                   routes_, chunk);
    }
  } catch (const DamageError& error) {
    rows_.reset();
    throw DamageError("{}: the file is damaged or cut short in rows {} to {}: {}", path_,
                      chunk.rect.y, chunk.rect.bottom() - 1, error.what());
  }

  void release() override { rows_.reset(); }

 private:
  std::string path_;
  Size size_;
  SampleLayout samples_;
  ReadTraits traits_;
  std::vector<SampleRoute> routes_;
  std::unique_ptr<JpegRows> rows_;
};

}  // namespace

std::unique_ptr<ChunkReader> make_jpeg_reader(GDALDatasetH dataset, const std::vector<int>& bands) {
  if (std::string_view(GDALGetDescription(dataset)).starts_with("JPEG_SUBFILE:") ||
      type_of(GDALGetRasterBand(dataset, 1)) != PixelType::uint8) {
    return nullptr;
  }
  return std::make_unique<JpegReader>(dataset, bands);
}

}  // namespace halotile
