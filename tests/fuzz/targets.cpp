// A libFuzzer target for each parser that is written by hand. HALOTILE_FUZZ_TARGET chooses one, and
// test_fuzz.py runs them all. A parser may refuse its input with an Error, and nothing else.
#include <libdeflate.h>
#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "core/bytes.h"
#include "core/credentials.h"
#include "core/error.h"
#include "core/text.h"
#include "io/codec/literal_inflate.h"
#include "io/codec/png_format.h"
#include "io/codec/png_reader.h"
#include "io/disk/journal.h"
#include "io/disk/name_list.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"
#include "io/jpeg2000/codestream.h"
#include "io/metadata/exif.h"
#include "io/metadata/jpeg_segments.h"
#include "io/metadata/photo_description.h"
#include "io/metadata/png_chunks.h"
#include "io/metadata/webp_chunks.h"
#include "io/read/matrix_text.h"
#include "src/batch/ledger.h"
#include "src/job/option_table.h"
#include "src/recipe/matrix_parameter.h"
#include "src/recipe/recipe.h"
#include "tiling/devices/history.h"

namespace halotile {
namespace {

using Bytes = const std::string&;

// In the current folder.
std::string saved(Bytes bytes, const char* name = "input") {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

void fuzz_recipe(Bytes text) {
  if (text.find_first_of("@/") != std::string::npos) return;  // These would name other files.
  const std::string resolved = parse_recipe(text).resolved();
  if (parse_recipe(resolved).resolved() != resolved) std::abort();
}

void fuzz_options(Bytes text) {
  parse_bytes(text);
  parse_job_options({text.substr(0, text.find(' ')), text.substr(text.find(' ') + 1)});
}

void fuzz_matrix(Bytes text) {
  const Matrix matrix = parse_matrix_file(text, "");
  if (matrix.size.area() != std::ssize(matrix.values)) std::abort();
  if (parse_typed_matrix(spell_matrix(matrix), "").values != matrix.values) std::abort();
}

void fuzz_names(Bytes name) {
  without_credentials(name);
  selecting_query_of(name);
  file_on_server(name);
  name_from_folder(name, "folder/");
  absolute_name(name);
}

void fuzz_exif(Bytes blob) {
  Exif exif = Exif::from_blob(blob);
  exif.set_size({1, 1});
  if (Exif::from_blob(exif.to_blob(kMostJpegExifBytes)).orientation() != exif.orientation())
    std::abort();
}

void fuzz_segments(Bytes file) {
  const GdalScope gdal;
  const std::string name = saved(file);
  for (const auto read_tags : {read_jpeg_tags, read_png_tags, read_webp_tags}) {
    Description description;
    take_photo_tags(read_tags(name), description);
    photo_tags_of(description, true);
  }
  jpeg_coefficient_bytes(name);
}

// Checksums would stop nearly every mutation, so bytes that are no PNG become the rows of one.
std::string as_png(Bytes bytes) {
  if (bytes.size() < 4 || bytes.starts_with("\x89PNG")) return bytes;
  const auto choice = [&](size_t at, unsigned count) {
    return static_cast<unsigned char>(bytes[at]) % count;
  };
  const std::string header = png::bytes_of(1 + choice(0, 9)) + png::bytes_of(1 + choice(1, 5)) +
                             static_cast<char>(8U << choice(2, 2)) +
                             static_cast<char>(2 * choice(3, 4)) + std::string(3, '\0');
  uLongf size = compressBound(bytes.size());
  std::string rows(size, '\0');
  compress(reinterpret_cast<Bytef*>(rows.data()), &size,
           reinterpret_cast<const Bytef*>(bytes.data()) + 4, bytes.size() - 4);
  return "\x89PNG\r\n\x1A\n" + png::chunk("IHDR", header) +
         png::chunk("IDAT", rows.substr(0, size)) + png::chunk("IEND", "");
}

void fuzz_png(Bytes bytes) {
  const GdalScope gdal;
  const std::array<const char*, 2> drivers = {"PNG", nullptr};
  const Dataset dataset(
      GDALOpenEx(saved(as_png(bytes)).c_str(), GDAL_OF_RASTER, drivers.data(), nullptr, nullptr));
  if (!dataset || size_of_dataset(dataset.get()).area() > 1 << 16) return;
  const std::unique_ptr<ChunkReader> reader = make_png_reader(dataset.get(), {1});
  if (!reader) return;
  const ChunkLayout layout = reader->layout();
  std::vector<std::byte> pixels(layout.chunk_bytes());
  for (int64_t chunk = 0; chunk < layout.grid.count(); ++chunk) {
    reader->read({pixels.data(), layout.grid.at(chunk), layout.type, layout.planes});
  }
}

void fuzz_codestream(Bytes bytes) {
  const std::string file(bytes.begin(), bytes.end());
  const Codestream::Read read = [&](std::uint64_t offset, size_t count) {
    return file.substr(std::min(offset, file.size()), count);
  };
  if (const auto index = Codestream::index(read)) index->with_only(0, read);
}

void fuzz_inflate(Bytes stream) {
  static LiteralInflater inflater;
  static libdeflate_decompressor* const peer = libdeflate_alloc_decompressor();
  const std::vector<char> exact(stream.begin(), stream.end());  // With no slack to read into.
  std::vector<std::byte> ours(64_KiB);
  std::vector<std::byte> theirs(ours.size());
  inflater.suits(std::as_bytes(std::span(exact)), ours.size());
  const std::optional<size_t> size = inflater.inflate(std::as_bytes(std::span(exact)), ours);
  size_t expected = 0;
  if (size && libdeflate_zlib_decompress(peer, exact.data(), exact.size(), theirs.data(),
                                         theirs.size(), &expected) == LIBDEFLATE_SUCCESS) {
    ours.resize(*size);
    theirs.resize(expected);
    if (ours != theirs) std::abort();
  }
}

// Each line gets its digest, or the reader would stop at the first that was changed.
void fuzz_journal(Bytes text) {
  std::string file = "halotile journal 1\n";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    file += fmt::format("{} {}\n", digest(line), line);
  Journal::read(saved(file), "");
}

void fuzz_ledger(Bytes text) {
  saved(text, ".halotile-ledger.jsonl");
  Ledger(".", ".").find("");
}

void fuzz_history(Bytes text) { History(saved(text)).predict(kCpu, "blur", {1, 1}); }

void fuzz_name_list(Bytes text) { read_name_list(saved(text)); }

}  // namespace
}  // namespace halotile

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace halotile;
  static const auto target = std::map<std::string, void (*)(Bytes)>{
      {"codestream", fuzz_codestream},
      {"exif", fuzz_exif},
      {"history", fuzz_history},
      {"inflate", fuzz_inflate},
      {"journal", fuzz_journal},
      {"ledger", fuzz_ledger},
      {"matrix", fuzz_matrix},
      {"name_list", fuzz_name_list},
      {"names", fuzz_names},
      {"options", fuzz_options},
      {"png", fuzz_png},
      {"recipe", fuzz_recipe},
      {"segments",
       fuzz_segments}}.at(std::getenv("HALOTILE_FUZZ_TARGET"));
  try {
    target({data, size});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a correct answer.
  }
  return 0;
}
