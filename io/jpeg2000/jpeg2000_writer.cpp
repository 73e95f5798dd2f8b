#include "io/jpeg2000/jpeg2000_writer.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "core/error.h"
#include "core/pool.h"
#include "io/jpeg2000/gpu_codec.h"

namespace halotile {
namespace {

// The defaults are GDAL's.
GpuTileEncoder::Settings settings_for(const Target& target) {
  const CreationOptions& options = target.copy_options.value();
  const Encoding& encoding = target.blocks.encoding;
  const Size tile{number_or(options, "BLOCKXSIZE", 1024), number_or(options, "BLOCKYSIZE", 1024)};
  const auto longest = static_cast<std::uint64_t>(std::max(tile.width, tile.height));
  const int64_t resolutions = std::bit_width(longest / 128);
  const auto full = static_cast<int64_t>(8 * size_of(encoding.type));
  return {tile, encoding.planes(), encoding.type,
          static_cast<int>(number_or(options, "NBITS", full)),
          static_cast<int>(number_or(options, "RESOLUTIONS", resolutions))};
}

bool has_known_options(const CreationOptions& options) {
  constexpr std::array kKnown = {"BLOCKXSIZE",  "BLOCKYSIZE", "NBITS",         "QUALITY",
                                 "RESOLUTIONS", "REVERSIBLE", "WRITE_METADATA"};
  const auto is_known = [&](const auto& one) { return std::ranges::count(kKnown, one.first) > 0; };
  return std::ranges::all_of(options, is_known) && option_or(options, "QUALITY", "") == "100" &&
         is_set(options, "REVERSIBLE");
}

// A tile is encoded as an image of its own. It has the same code in its real place only if its side
// is a power of two, and no halving leaves it less than a pixel.
bool is_made_of_tiles(int64_t length, int64_t side, int resolutions) {
  return std::has_single_bit(static_cast<std::uint64_t>(side)) && length >= side &&
         resolutions > 0 && resolutions < 16 && (length - 1) % side + 1 >= 1 << resolutions;
}

}  // namespace

double jpeg2000_gpu_saving(const Target& target) {
  const auto [tile, bands, type, bits, resolutions] = settings_for(target);
  const Grid tiles{target.blocks.grid.area, tile};
  const Encoding& encoding = target.blocks.encoding;
  const bool is_plain = (bands == 1 || bands == 3) && encoding.masks == 0 && !encoding.alpha &&
                        !target.unscaled_type && !target.description.has_classes();
  const bool is_known_type = type == PixelType::uint8 ? bits == 8 : size_of(type) == 2 && bits > 8;
  const bool can_encode = is_plain && is_known_type &&
                          has_known_options(target.copy_options.value()) &&
                          is_made_of_tiles(tiles.area.width, tile.width, resolutions) &&
                          is_made_of_tiles(tiles.area.height, tile.height, resolutions) &&
                          tile.area() * bands >= kFewestGpuCodedValues &&
                          tile.area() * bands <= kMostGpuCodedValues && tiles.count() <= UINT16_MAX;
  return can_encode && !nvjpeg2000_version().empty() ? kJpeg2000Seconds * bands : 0;
}

void encode_jpeg2000(const std::filesystem::path& path, const StagedPixels& pixels,
                     const Target& target, int gpu) {
  const GpuTileEncoder::Settings settings = settings_for(target);
  const Grid tiles{Rect::of(pixels.size()), settings.tile};
  Pool<GpuTileEncoder> encoders([&] { return GpuTileEncoder::make(gpu, settings); });
  std::once_flag first;
  std::string header;
  const auto encode = [&](const Rect& tile) {
    std::vector<std::uint8_t> values(tile.area() * pixels.pixel_bytes());
    pixels.read(tile, values.data());
    const std::string alone = encoders.borrow()->encode(values.data(), tile.size());
    const Codestream::Read read = [&](std::uint64_t offset, size_t count) {
      return alone.substr(std::min(offset, alone.size()), count);
    };
    const std::optional<Codestream> index = Codestream::index(read);
    if (index) std::call_once(first, [&] { header = index->header_for(tiles); });
    if (!index || index->header_for(tiles) != header)
      throw GpuError("nvJPEG2000 coded the tiles in different ways", "give --device cpu");
    const int64_t number = tiles.index_of(tile);
    return (number == 0 ? header : "") + index->as_tile(number, read);
  };
  const File file(path, O_WRONLY | O_CREAT | O_TRUNC, target.path);
  // The library has pinned buffers beside these.
  constexpr int kCopies = 8;
  pixels.encode_in_parts(settings.tile, kCopies, encode,
                         [&](const std::string& bytes) { file.append_whole(bytes); });
  file.append_whole(std::string(Codestream::kEnd));
}

}  // namespace halotile
