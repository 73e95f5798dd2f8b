#include "io/codec/png_writer.h"

#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "core/bytes.h"
#include "core/error.h"
#include "io/codec/png_format.h"
#include "io/disk/file.h"

namespace halotile {
namespace {

constexpr int64_t kPngRunBytes = 1_MiB;

// Returns DEFLATE blocks that refer to nothing before them, and end on a whole byte.
std::string deflated(std::vector<std::uint8_t>& bytes, bool is_last) {
  std::vector<std::uint8_t> tables(ISAL_DEF_LVL1_MEDIUM);
  std::string made(bytes.size() + bytes.size() / 8 + 1_KiB, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->level = 1;
  stream->level_buf = tables.data();
  stream->level_buf_size = tables.size();
  stream->flush = FULL_FLUSH;
  stream->end_of_stream = is_last ? 1 : 0;
  stream->next_in = bytes.data();
  stream->avail_in = bytes.size();
  stream->next_out = reinterpret_cast<std::uint8_t*>(made.data());
  stream->avail_out = made.size();
  ensure(isal_deflate(stream.get()) == COMP_OK && stream->avail_in == 0 && stream->avail_out > 0,
         "ISA-L adds less than an eighth to any bytes");
  made.resize(stream->total_out);
  return made;
}

// Returns the part of the PNG `file` that precedes its pixels, with the image size changed to
// `size`.
std::string start_of(const std::string& file, Size size) {
  const std::string fields = png::bytes_of(size.width) + png::bytes_of(size.height) +
                             file.substr(png::kDepthAt, png::kInterlaceAt + 1 - png::kDepthAt);
  size_t end = png::kHeaderEnd;
  while (file.compare(end + 4, 4, "IDAT") != 0) {
    end += png::kHeadBytes + png::number_in(file.substr(end, 4)) + png::kCrcBytes;
  }
  return file.substr(0, png::kSignatureBytes) + png::chunk("IHDR", fields) +
         file.substr(png::kHeaderEnd, end - png::kHeaderEnd);
}

// Applies the Paeth filter to a row whose pixels have `step` bytes.
void filter_row(const std::uint8_t* row, const std::uint8_t* above, int64_t bytes, int64_t step,
                std::uint8_t* __restrict to) {
  for (int64_t i = 0; i < step; ++i) to[i] = row[i] - above[i];
  for (int64_t i = step; i < bytes; ++i) {
    to[i] = row[i] - png::paeth(row[i - step], above[i], above[i - step]);
  }
}

// Returns some rows as a PNG has them before it is compressed.
std::vector<std::uint8_t> scanlines(const StagedPixels& pixels, int64_t top, int64_t count,
                                    bool filter) {
  const int64_t bytes = pixels.row_bytes();
  std::vector<std::uint8_t> rows((count + 1) * bytes);  // The first is the row above.
  const int64_t above = top > 0 ? 1 : 0;
  pixels.read({0, top - above, pixels.size().width, count + above}, &rows[(1 - above) * bytes]);
  for (size_t i = 0; pixels.sample_bytes() == 2 && i < rows.size(); i += 2)
    std::swap(rows[i], rows[i + 1]);
  std::vector<std::uint8_t> lines(count * (1 + bytes));
  for (int64_t y = 0; y < count; ++y) {
    const std::uint8_t* row = &rows[(y + 1) * bytes];
    std::uint8_t* to = &lines[y * (1 + bytes)];
    *to++ = filter ? png::kPaeth : png::kNone;
    if (filter) {
      filter_row(row, row - bytes, bytes, pixels.pixel_bytes(), to);
    } else {
      std::copy_n(row, bytes, to);
    }
  }
  return lines;
}

}  // namespace

void refill_png(const std::filesystem::path& path, const StagedPixels& pixels, bool filter,
                const std::string& label) {
  const File file(path, O_RDWR, label);
  std::string small(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(small)));
  file.resize(0);
  file.append_whole(start_of(small, pixels.size()));

  const int64_t height = pixels.size().height;
  const int64_t rows = ceil_div(kPngRunBytes, pixels.row_bytes());
  std::vector<std::pair<std::uint32_t, size_t>> sums(
      ceil_div(height, rows));  // With their lengths.
  const auto encode = [&](const Rect& run) {
    std::vector<std::uint8_t> lines = scanlines(pixels, run.y, run.height, filter);
    sums[run.y / rows] = {isal_adler32(1, lines.data(), lines.size()), lines.size()};
    const char* zlib_header = run.y == 0 ? "\x78\x01" : "";
    return png::chunk("IDAT", zlib_header + deflated(lines, run.bottom() == height));
  };
  pixels.encode_in_parts({pixels.size().width, rows}, /*copies=*/4, encode,
                         [&](const std::string& chunk) { file.append_whole(chunk); });
  uLong sum = 1;
  for (const auto& [next, length] : sums) sum = adler32_combine(sum, next, length);
  file.append_whole(png::chunk("IDAT", png::bytes_of(sum)) + png::chunk("IEND", ""));
}

}  // namespace halotile
