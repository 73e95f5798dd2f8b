#include "io/codec/jpeg_writer.h"

#include <cstdio>
// jpeglib.h needs FILE.
#include <jpeglib.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"
#include "io/gdal/gdal.h"
#include "io/metadata/jpeg_segments.h"

namespace halotile {
namespace {

// libjpeg's state for compressing or decompressing. Its errors become exceptions that name `label`.
template <typename State>
class JpegCodec {
 public:
  explicit JpegCodec(std::string label) : label_(std::move(label)) {
    state.err = jpeg_std_error(&errors_);
    state.client_data = &label_;
    errors_.output_message = [](j_common_ptr /*state*/) {};
    errors_.error_exit = [](j_common_ptr failed) {
      const std::string& name = *static_cast<std::string*>(failed->client_data);
      if (is_disk_failure(errno)) throw_path_error(errno, name, "written");
      std::array<char, JMSG_LENGTH_MAX> message{};
      failed->err->format_message(failed, message.data());
      throw JobError("{}: cannot be written: {}", name, message.data());
    };
    errno = 0;
    if constexpr (std::is_same_v<State, jpeg_compress_struct>) {
      jpeg_create_compress(&state);
    } else {
      jpeg_create_decompress(&state);
    }
  }
  ~JpegCodec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
  JpegCodec(const JpegCodec&) = delete;
  JpegCodec& operator=(const JpegCodec&) = delete;

  State state{};

 private:
  std::string label_;
  jpeg_error_mgr errors_{};
};

void configure_jpeg(jpeg_compress_struct& jpeg, Size size, int bands,
                    const JpegSettings& settings) {
  jpeg.image_width = size.width;
  jpeg.image_height = size.height;
  jpeg.input_components = bands;
  jpeg.in_color_space = bands == 1 ? JCS_GRAYSCALE : (bands == 3 ? JCS_RGB : JCS_CMYK);
  jpeg_set_defaults(&jpeg);
  if (bands == 4) {
    jpeg_set_colorspace(&jpeg, JCS_YCCK);
    jpeg.write_JFIF_header = TRUE;  // It holds the resolution.
  }
  jpeg_set_quality(&jpeg, settings.quality, TRUE);
  jpeg.optimize_coding = TRUE;
  for (int band = 0; bands > 1 && band < bands; band += 3) {
    jpeg.comp_info[band].h_samp_factor = static_cast<int>(settings.chroma.width);
    jpeg.comp_info[band].v_samp_factor = static_cast<int>(settings.chroma.height);
  }
  if (settings.progressive) jpeg_simple_progression(&jpeg);
}

}  // namespace

void refill_jpeg(const std::filesystem::path& path, GDALDatasetH pixels,
                 const JpegSettings& settings, const std::function<void(double)>& progress,
                 const std::string& label) {
  const GdalScope gdal;
  const auto tags = jpeg_tag_segments(path);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "wbe"), std::fclose);
  if (!file) throw_path_error(errno, label, "written");
  const Size size = size_of_dataset(pixels);
  const int bands = GDALGetRasterCount(pixels);
  JpegCodec<jpeg_compress_struct> codec(label);
  jpeg_compress_struct& jpeg = codec.state;
  jpeg_stdio_dest(&jpeg, file.get());
  configure_jpeg(jpeg, size, bands, settings);
  jpeg_start_compress(&jpeg, TRUE);
  for (const auto& [marker, contents] : tags) {
    jpeg_write_marker(&jpeg, marker, reinterpret_cast<const JOCTET*>(contents.data()),
                      contents.size());
  }

  constexpr int kRows = 16;
  const auto width = static_cast<int>(size.width);
  const int64_t stride = size.width * bands;
  std::vector<JSAMPLE> rows(kRows * stride);
  for (int top = 0; top < size.height; top += kRows) {
    const int count = std::min(kRows, static_cast<int>(size.height) - top);
    const CPLErr status =
        GDALDatasetRasterIOEx(pixels, GF_Read, 0, top, width, count, rows.data(), width, count,
                              GDT_Byte, bands, nullptr, bands, stride, 1, nullptr);
    gdal.check(label + ": cannot be written", status == CE_None);
    // By Adobe's convention, 255 is no ink.
    if (bands == 4) std::ranges::for_each(rows, [](JSAMPLE& ink) { ink = ~ink; });
    for (int y = 0; y < count; ++y) {
      JSAMPROW row = rows.data() + y * stride;
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    progress(static_cast<double>(top + count) / static_cast<double>(size.height));
  }
  jpeg_finish_compress(&jpeg);
}

int jpeg_quality_for(const std::string& table_segments) try {
  const std::string stream = "\xFF\xD8" + table_segments + "\xFF\xD9";
  JpegCodec<jpeg_decompress_struct> given("");
  jpeg_mem_src(&given.state, reinterpret_cast<const unsigned char*>(stream.data()), stream.size());
  jpeg_read_header(&given.state, FALSE);
  if (given.state.quant_tbl_ptrs[0] == nullptr) return 0;

  JpegCodec<jpeg_compress_struct> usual("");
  const auto is_as_fine = [&](int table) {
    const JQUANT_TBL* own = given.state.quant_tbl_ptrs[table];
    return own == nullptr ||
           std::ranges::equal(usual.state.quant_tbl_ptrs[std::min(table, 1)]->quantval,
                              own->quantval, std::less_equal());
  };
  int quality = 1;
  for (; quality < 100; ++quality) {
    jpeg_set_quality(&usual.state, quality, TRUE);
    if (is_as_fine(0) && is_as_fine(1) && is_as_fine(2)) break;
  }
  return quality;
} catch (const JobError&) {
  return 0;  // The damage is reported when the pixels are read.
}

}  // namespace halotile
