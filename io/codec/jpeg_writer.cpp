#include "io/codec/jpeg_writer.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/error.h"
#include "io/codec/jpeg_state.h"
#include "io/metadata/jpeg_segments.h"

namespace halotile {
namespace {

auto failing_to_write(const std::string& label) {
  errno = 0;
  return [label](const std::string& message, bool is_warning) {
    if (is_warning) return;
    if (is_disk_failure(errno)) throw_path_error(errno, label, "written");
    throw JobError("{}: cannot be written: {}", label, message);
  };
}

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

constexpr int64_t kTallestUnit = 32;  // The rows of a minimum coded unit divide this.
constexpr int64_t kRunPixels = 1 << 20;

int64_t rows_of_run(int64_t width) {
  return round_up(ceil_div(kRunPixels, round_up(width, kTallestUnit)), kTallestUnit);
}

using Tags = std::vector<std::pair<int, std::string>>;

// Gives every symbol a code, since a table that was made for a sample lacks the rarest. The room is
// taken from the longest codes, which are seldom used.
void complete(JHUFF_TBL& table, bool is_ac) {
  constexpr int kLongest = 16;
  std::array<int, 256> lengths{};
  for (int length = 1, at = 0; length <= kLongest; ++length) {
    for (int i = 0; i < table.bits[length]; ++i) lengths.at(table.huffval[at++]) = length;
  }
  std::vector<int> symbols;
  int room = (1 << kLongest) - 1;  // No code may be all ones.
  for (int symbol = 0; symbol < 256; ++symbol) {
    const int bits = symbol % 16;
    const bool exists =
        is_ac ? bits <= 10 && (bits > 0 || symbol == 0 || symbol == 0xF0) : symbol <= 11;
    if (!exists) continue;
    symbols.push_back(symbol);
    if (lengths[symbol] == 0) lengths[symbol] = kLongest;
    room -= 1 << (kLongest - lengths[symbol]);
  }
  while (room < 0) {
    const int symbol =
        std::ranges::max(symbols, {}, [&](int one) { return lengths[one] % kLongest; });
    room += 1 << (kLongest - ++lengths[symbol]);
  }
  std::ranges::stable_sort(symbols, {}, [&](int symbol) { return lengths[symbol]; });
  std::ranges::fill(table.bits, 0);
  for (int at = 0; const int symbol : symbols) {
    ++table.bits[lengths[symbol]];
    table.huffval[at++] = symbol;
  }
  table.sent_table = FALSE;
}

class JpegEncoder {
 public:
  JpegEncoder(const StagedPixels& pixels, Size size, const JpegSettings& settings,
              const std::string& label)
      : pixels_(pixels), codec_(failing_to_write(label)) {
    configure_jpeg(jpeg(), size, pixels.bands(), settings);
  }

  jpeg_compress_struct& jpeg() { return codec_.state; }

  void start(FILE* file, const Tags& tags) {
    jpeg_stdio_dest(&jpeg(), file);
    jpeg_start_compress(&jpeg(), TRUE);
    for (const auto& [marker, contents] : tags) {
      jpeg_write_marker(&jpeg(), marker, reinterpret_cast<const JOCTET*>(contents.data()),
                        contents.size());
    }
  }

  void add_rows(int64_t top, int64_t count, int64_t left = 0) {
    const int64_t width = jpeg().image_width;
    const int64_t row_bytes = width * pixels_.bands();
    for (const int64_t end = top + count; top < end; top += kTallestUnit) {
      const int64_t rows = std::min(kTallestUnit, end - top);
      samples_.resize(rows * row_bytes);
      pixels_.read({left, top, width, rows}, samples_.data());
      // By Adobe's convention, 255 is no ink.
      if (pixels_.bands() == 4) std::ranges::for_each(samples_, [](JSAMPLE& ink) { ink = ~ink; });
      for (int64_t y = 0; y < rows; ++y) {
        JSAMPROW row = &samples_[y * row_bytes];
        jpeg_write_scanlines(&jpeg(), &row, 1);
      }
    }
  }

  // Returns a whole JPEG, whose rows `add` adds.
  std::string encode(const Tags& tags, const std::function<void()>& add) {
    char* bytes = nullptr;
    size_t size = 0;
    const std::unique_ptr<char*, void (*)(char**)> owner(&bytes,
                                                         [](char** held) { std::free(*held); });
    {
      const std::unique_ptr<FILE, int (*)(FILE*)> file(open_memstream(&bytes, &size), std::fclose);
      if (!file) throw std::bad_alloc();
      start(file.get(), tags);
      add();
      jpeg_finish_compress(&jpeg());
    }
    return {bytes, size};
  }

 private:
  const StagedPixels& pixels_;
  JpegState<jpeg_compress_struct> codec_;
  std::vector<JSAMPLE> samples_;
};

// Returns the offset of a segment in the headers of a JPEG, and that of its end.
std::pair<size_t, size_t> find_segment(const std::string& jpeg, std::uint8_t marker) {
  const auto byte = [&](size_t at) { return static_cast<std::uint8_t>(jpeg.at(at)); };
  for (size_t at = 2;;) {
    const size_t end = at + 2 + 256 * byte(at + 2) + byte(at + 3);
    if (byte(at + 1) == marker) return {at, end};
    at = end;
  }
}

// Each run is encoded as a JPEG of its own, which is the same as one restart interval of the whole.
// All runs use the Huffman codes that are best for a sample. That has a piece of every few rows, so
// that it also finds the print on a page that is mostly blank.
void write_in_runs(const File& file, const StagedPixels& pixels, int64_t rows, const Tags& tags,
                   const JpegSettings& settings, const std::string& label) {
  constexpr std::uint8_t kFrame = 0xC0;
  constexpr std::uint8_t kScan = 0xDA;
  constexpr int64_t kSampledRows = 16;
  const int64_t width = pixels.size().width;
  const int64_t height = pixels.size().height;
  const int64_t piece = std::min(width, round_up(kRunPixels / height, kTallestUnit));
  JpegEncoder sample(pixels, {piece, height}, settings, label);
  sample.encode({}, [&] {
    double place = 0;
    for (int64_t top = 0; top < height; top += kSampledRows) {
      place = std::fmod(place + std::numbers::phi, 1);
      const auto left = static_cast<int64_t>(place * static_cast<double>(width)) - piece / 2;
      sample.add_rows(top, std::min(kSampledRows, height - top),
                      round_down(std::clamp<int64_t>(left, 0, width - piece), kSampledRows));
    }
  });
  for (int table = 0; table < 2; ++table) {
    complete(*sample.jpeg().dc_huff_tbl_ptrs[table], false);
    complete(*sample.jpeg().ac_huff_tbl_ptrs[table], true);
  }
  const auto units = ceil_div(width, int64_t{DCTSIZE} * sample.jpeg().max_h_samp_factor) * rows /
                     (int64_t{DCTSIZE} * sample.jpeg().max_v_samp_factor);

  const auto encode = [&](const Rect& part) {
    const int64_t top = part.y;
    const int64_t count = part.height;
    JpegEncoder run(pixels, part.size(), settings, label);
    run.jpeg().optimize_coding = FALSE;
    run.jpeg().restart_interval = units;
    for (int table = 0; table < 2; ++table) {
      *run.jpeg().dc_huff_tbl_ptrs[table] = *sample.jpeg().dc_huff_tbl_ptrs[table];
      *run.jpeg().ac_huff_tbl_ptrs[table] = *sample.jpeg().ac_huff_tbl_ptrs[table];
    }
    std::string bytes = run.encode(top == 0 ? tags : Tags{}, [&] { run.add_rows(top, count); });
    // The marker that ends the image becomes the next restart marker.
    if (top + count < height) bytes.back() = static_cast<char>(JPEG_RST0 + top / rows % 8);
    if (top > 0) return bytes.substr(find_segment(bytes, kScan).second);
    const size_t height_at = find_segment(bytes, kFrame).first + 5;
    bytes[height_at] = static_cast<char>(height / 256);
    bytes[height_at + 1] = static_cast<char>(height % 256);
    return bytes;
  };
  pixels.encode_in_parts({width, rows}, /*copies=*/4, encode,
                         [&](const std::string& bytes) { file.append_whole(bytes); });
}

}  // namespace

int64_t most_rows_kept_for_jpeg(int64_t width) { return 2 * rows_of_run(width); }

void refill_jpeg(const std::filesystem::path& path, const StagedPixels& pixels,
                 const JpegSettings& settings, const std::string& label) {
  const Tags tags = jpeg_tag_segments(path);
  const auto [width, height] = pixels.size();
  const int64_t rows = rows_of_run(width);
  if (!settings.progressive && height > most_rows_kept_for_jpeg(width))
    return write_in_runs(File(path, O_WRONLY | O_TRUNC, label), pixels, rows, tags, settings,
                         label);

  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "wbe"), std::fclose);
  if (!file) throw_path_error(errno, label, "written");
  JpegEncoder whole(pixels, pixels.size(), settings, label);
  whole.start(file.get(), tags);
  for (int64_t top = 0; top < height; top += rows) {
    whole.add_rows(top, std::min(rows, height - top));
    pixels.report_row(std::min(top + rows, height));
  }
  jpeg_finish_compress(&whole.jpeg());
}

int jpeg_quality_for(const std::string& table_segments) try {
  const std::string stream = "\xFF\xD8" + table_segments + "\xFF\xD9";
  JpegState<jpeg_decompress_struct> given(failing_to_write(""));
  jpeg_mem_src(&given.state, reinterpret_cast<const unsigned char*>(stream.data()), stream.size());
  jpeg_read_header(&given.state, FALSE);
  if (given.state.quant_tbl_ptrs[0] == nullptr) return 0;

  JpegState<jpeg_compress_struct> usual(failing_to_write(""));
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
