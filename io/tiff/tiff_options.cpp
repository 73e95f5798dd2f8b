#include "io/tiff/tiff_options.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>

#include "core/bytes.h"
#include "core/error.h"
#include "core/grid.h"
#include "io/gdal/gdal.h"

namespace halotile {
namespace {

std::string upper(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::toupper(c); });
  return text;
}

std::optional<int> number(const CreationOptions& options, const char* key, int lowest,
                          int highest) {
  const auto found = options.find(key);
  if (found == options.end()) return std::nullopt;
  const std::string& text = found->second;
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < lowest ||
      value > highest) {
    throw UsageError("--co {}={}: give a whole number from {} to {}", key, text, lowest, highest);
  }
  return value;
}

std::optional<Codec> codec_of(const CreationOptions& options) {
  const std::map<std::string, Codec> codecs = {{"NONE", Codec::none},
                                               {"DEFLATE", Codec::deflate},
                                               {"ZSTD", Codec::zstd},
                                               {"LZW", Codec::lzw}};
  const auto found = codecs.find(option_or(options, "COMPRESS", "NONE"));
  return found != codecs.end() ? std::optional(found->second) : std::nullopt;
}

Size block_in(const CreationOptions& options, Size size) {
  const int64_t height = number(options, "BLOCKYSIZE", 1, INT32_MAX).value_or(1);
  if (!is_set(options, "TILED")) return {size.width, std::min(height, size.height)};
  const Size block{number(options, "BLOCKXSIZE", 1, INT32_MAX).value_or(1), height};
  if (block.width % 16 != 0 || block.height % 16 != 0) {
    throw UsageError("--co: the sides of a TIFF's tiles are multiples of 16, and {} x {} are not",
                     block.width, block.height);
  }
  return block;
}

// Returns the default tile size: 512 x 512, or less for an image with very many bands. A job holds
// a few tiles with all their bands, which for such an image would take gigabytes.
Size usual_tile(Size image, const Encoding& encoding) {
  Size tile{512, 512};
  if (encoding.bytes(tile) <= 16_MiB) return tile;
  // A COG's tiles are square, and its overviews halve them.
  const auto halve = [&] { tile = {tile.width / 2, tile.height / 2}; };
  while (tile.width > 16 && tile.width >= 2 * std::max(image.width, image.height)) halve();
  while (tile.width > 16 && encoding.bytes(tile) > 256_MiB) halve();
  return tile;
}

void add_layout(CreationOptions& options, Size size, const Encoding& encoding) {
  constexpr int kManyBands = 16;  // With more bands, a reader usually wants only a few of them.
  options.emplace("INTERLEAVE", encoding.planes() > kManyBands ? "BAND" : "PIXEL");
  options.emplace("TILED", "YES");
  if (is_set(options, "TILED")) {
    const Size tile = usual_tile(size, encoding);
    options.emplace("BLOCKXSIZE", std::to_string(tile.width));
    options.emplace("BLOCKYSIZE", std::to_string(tile.height));
  } else {
    // The strip height is a power of two, so that the job's tiles end on strip boundaries.
    const size_t rows = std::clamp<size_t>(256_KiB / encoding.bytes({size.width, 1}), 1, 64);
    options.emplace("BLOCKYSIZE", std::to_string(std::bit_floor(rows)));
  }

  const Grid grid{Rect::of(size), block_in(options, size)};
  const bool planar = option_or(options, "INTERLEAVE", "") == "BAND";
  if (static_cast<double>(grid.cell.area()) * (planar ? 1 : encoding.planes()) *
          static_cast<double>(size_of(encoding.type)) >
      1_GiB) {
    throw UsageError("--co: a block of {} x {} pixels is past the limit of 1 GiB", grid.cell.width,
                     grid.cell.height);
  }
  // Choose BigTIFF from the worst-case compressed size. GDAL cannot predict the size either, and
  // would risk overflowing a classic TIFF.
  constexpr size_t kClassicLimit = 4'000'000'000;
  const size_t most = grid.count() * compressed_bound(codec_of(options).value_or(Codec::lzw),
                                                      encoding.bytes(grid.cell));
  const std::string big = option_or(options, "BIGTIFF", "IF_SAFER");
  if (big.starts_with("IF_")) options["BIGTIFF"] = most > kClassicLimit ? "YES" : "NO";
}

}  // namespace

CreationOptions parse_creation_options(const std::vector<std::string>& pairs) {
  CreationOptions options;
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError("--co {}: give KEY=VALUE, such as COMPRESS=ZSTD", pair);
    }
    options[upper(pair.substr(0, equals))] = pair.substr(equals + 1);
  }
  options.erase("NUM_THREADS");  // Encoding is parallel already, within --threads.
  return options;
}

std::vector<std::string> as_pairs(const CreationOptions& options) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : options) pairs.push_back(fmt::format("{}={}", key, value));
  return pairs;
}

std::string option_or(const CreationOptions& options, const char* key, const char* fallback) {
  const auto found = options.find(key);
  return found != options.end() ? upper(found->second) : fallback;
}

int64_t number_or(const CreationOptions& options, const char* key, int64_t fallback) {
  const int64_t value = std::strtoll(option_or(options, key, "").c_str(), nullptr, 10);
  return value > 0 ? std::min<int64_t>(value, 1 << 20) : fallback;
}

bool is_set(const CreationOptions& options, const char* key) {
  return CPLTestBool(option_or(options, key, "NO").c_str());
}

CreationOptions with_tiff_defaults(CreationOptions options, Size size, const Encoding& encoding,
                                   const Description& description) {
  options.emplace("COMPRESS", "DEFLATE");
  const std::optional<Codec> codec = codec_of(options);
  if (codec == Codec::none) options.erase("PREDICTOR");
  // With the floating-point predictor, GDAL 3.6 and libtiff 4.5 write a big-endian file as garbage.
  const std::string order = option_or(options, "ENDIANNESS", "");
  const bool swapped = order == "BIG" || order == "INVERTED";
  if (codec && codec != Codec::none && !options.contains("NBITS")) {
    options.emplace("PREDICTOR", is_float(encoding.type) ? (swapped ? "1" : "3") : "2");
  }
  if (option_or(options, "PREDICTOR", "") == "3" && !is_float(encoding.type)) {
    throw UsageError("--co PREDICTOR=3 is for floats, and the output is {}; give PREDICTOR=2",
                     name_of(encoding.type));
  }
  add_layout(options, size, encoding);

  if (description.zero_is_white) options.emplace("PHOTOMETRIC", "MINISWHITE");
  if (encoding.planes() == 1 && description.has_classes() &&
      description.bands[0].classes->has_palette() &&
      (encoding.type == PixelType::uint8 || encoding.type == PixelType::uint16)) {
    options.emplace("PHOTOMETRIC", "PALETTE");
  }
  options.emplace("PHOTOMETRIC", description.is_rgb() ? "RGB" : "MINISBLACK");
  if (encoding.premultiplied) options["ALPHA"] = "PREMULTIPLIED";
  if (encoding.alpha == (description.is_rgb() ? 3 : 1)) options.emplace("ALPHA", "YES");
  if (encoding.type == PixelType::int8 && gdal_type(encoding.type) == GDT_Byte) {
    options["PIXELTYPE"] = "SIGNEDBYTE";
  }
  return options;
}

std::optional<CreationOptions> cog_as_tiff(const CreationOptions& options) {
  const std::map<std::string, std::string> predictors = {
      {"NO", "1"}, {"STANDARD", "2"}, {"FLOATING_POINT", "3"}};
  CreationOptions tiff = {{"INTERLEAVE", "PIXEL"}};
  for (const auto& [key, given] : options) {
    const std::string value = upper(given);
    if (key == "COMPRESS" || key == "BIGTIFF" || key == "GEOTIFF_VERSION") {
      tiff[key] = value;
    } else if (key == "BLOCKSIZE") {
      tiff["BLOCKXSIZE"] = tiff["BLOCKYSIZE"] = value;
    } else if (key == "LEVEL") {
      const bool zstd = codec_of(options) == Codec::zstd;
      // Validate the level here, so that an error names LEVEL, the option that the user gave.
      if (codec_of(options)) number(options, "LEVEL", 1, zstd ? 22 : 12);
      tiff[zstd ? "ZSTD_LEVEL" : "ZLEVEL"] = value;
    } else if (key == "PREDICTOR" && predictors.contains(value)) {
      tiff[key] = predictors.at(value);
    } else if (!(key == "PREDICTOR" && value == "YES") &&
               !(key.ends_with("RESAMPLING") && value == "AVERAGE")) {
      return std::nullopt;
    }
  }
  return codec_of(tiff) ? std::optional(tiff) : std::nullopt;
}

std::optional<TiffOptions> TiffOptions::from(const CreationOptions& options, Size size) {
  constexpr std::array kUnderstood = {"ALPHA",
                                      "BIGTIFF",
                                      "BLOCKXSIZE",
                                      "BLOCKYSIZE",
                                      "COMPRESS",
                                      "INTERLEAVE",
                                      "PHOTOMETRIC",
                                      "PIXELTYPE",
                                      "PREDICTOR",
                                      "PROFILE",
                                      "RPB",
                                      "RPCTXT",
                                      "SPARSE_OK",
                                      "TFW",
                                      "TILED",
                                      "ZLEVEL",
                                      "ZSTD_LEVEL",
                                      "GEOTIFF_VERSION",
                                      "GEOTIFF_KEYS_FLAVOR"};
  const std::optional<Codec> codec = codec_of(options);
  const std::string photometric = option_or(options, "PHOTOMETRIC", "");
  const bool understood = std::ranges::all_of(options, [&](const auto& option) {
    return std::ranges::find(kUnderstood, option.first) != kUnderstood.end();
  });
  if (!codec || !understood ||
      (photometric != "RGB" && photometric != "PALETTE" && !photometric.starts_with("MINIS"))) {
    return std::nullopt;
  }
  return TiffOptions{
      .creation = options,
      .block = block_in(options, size),
      .tiled = is_set(options, "TILED"),
      .planar = option_or(options, "INTERLEAVE", "") == "BAND",
      .sparse = is_set(options, "SPARSE_OK"),
      .codec = *codec,
      .level = codec == Codec::zstd ? number(options, "ZSTD_LEVEL", 1, 22)
                                    : number(options, "ZLEVEL", 1, 12),
      .predictor = static_cast<Predictor>(number(options, "PREDICTOR", 1, 3).value_or(1))};
}

}  // namespace halotile
