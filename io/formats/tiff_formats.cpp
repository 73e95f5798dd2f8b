// The format table's entries for GeoTIFF and cloud-optimised GeoTIFF (COG).
#include <algorithm>

#include "core/bytes.h"
#include "io/formats/format.h"
#include "io/gdal/gdal.h"
#include "io/metadata/photo_description.h"
#include "io/read/read_traits.h"
#include "io/tiff/tiff_file.h"
#include "io/tiff/tiff_reader.h"
#include "io/write/target.h"

namespace halotile {
namespace {

void add_tiff_traits(GDALDatasetH dataset, ReadTraits& traits) {
  const auto tiff = TiffFile::behind(GDALGetRasterBand(dataset, 1));
  if (!tiff) return;
  const TiffLayout& layout = tiff->layout();
  traits.handle_bytes += block_table_bytes(layout);
  // LZW needs one buffer for the decoded block and one for the encoded block. Other codecs, such as
  // LERC, need more.
  if (!layout.codec) traits.handle_bytes += 3 * traits.cached_block_bytes;
  if (layout.codec != Codec::none && layout.grid.cell.height > traits.block.height) {
    // GDAL decodes a very large strip row by row, and keeps all its compressed bytes in memory.
    traits.sequential = true;
    traits.handle_bytes += tiff->largest_block();
  }
}

// Estimates the codec's memory. libtiff does not tell ZSTD or LZMA how small a block is, so they
// allocate the largest tables of their level.
size_t codec_memory(const CreationOptions& options) {
  const std::string codec = option_or(options, "COMPRESS", "");
  if (codec.ends_with("ZSTD")) {
    const int64_t level = number_or(options, "LEVEL", number_or(options, "ZSTD_LEVEL", 9));
    if (level > 19) return 200_MiB << std::min<int64_t>(level - 20, 2);
    return level > 9 ? 100_MiB : (level > 3 ? 24_MiB : 4_MiB);
  }
  if (codec != "LZMA") return 0;
  const int64_t level = number_or(options, "LEVEL", number_or(options, "LZMA_PRESET", 6));
  return 100_MiB << std::clamp<int64_t>(level - 6, 0, 3);
}

size_t tiff_copy_memory(const Target& target, const CreationOptions& options) {
  const bool tiled = !options.contains("TILED") || is_set(options, "TILED");
  const Size block{tiled ? number_or(options, "BLOCKXSIZE", 512) : target.blocks.grid.area.width,
                   number_or(options, "BLOCKYSIZE", 512)};
  return 16_MiB + 8 * target.blocks.encoding.bytes(block) + codec_memory(options);
}

void* open_tiff_unconverted(const std::string& name) {
  return GDALOpenEx(("GTIFF_RAW:" + name).c_str(), GDAL_OF_RASTER, nullptr, nullptr, nullptr);
}

ColourSpace space_of_tiff(GDALDatasetH dataset) {
  const auto tiff = TiffFile::behind(GDALGetRasterBand(dataset, 1));
  return tiff ? tiff->layout().space : ColourSpace::plain;
}

// Older tools write no mark in a COG. It then shows in that the directories, with those of
// overviews, come before any tile.
bool is_cloud_optimised(GDALDatasetH dataset) {
  if (item_of(dataset, "LAYOUT", "IMAGE_STRUCTURE") == "COG") return true;
  GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
  const int levels = GDALGetOverviewCount(band);
  const Size block = block_of(band);
  if (levels == 0 || block.width != block.height || files_of(dataset).back().ends_with(".ovr"))
    return false;
  GDALRasterBandH smallest = GDALGetOverview(band, levels - 1);
  const auto offset = [](GDALRasterBandH of, const char* key) {
    return CPLAtoGIntBig(item_of(of, key, "TIFF").c_str());
  };
  return offset(smallest, "IFD_OFFSET") > 0 &&
         offset(smallest, "IFD_OFFSET") < offset(band, "BLOCK_OFFSET_0_0");
}

void describe_tiff_layout(GDALDatasetH dataset, Input& input) {
  if (is_cloud_optimised(dataset)) input.own_driver = "COG";
}

bool tiff_holds_space(ColourSpace space, bool /*has_holes*/, const CreationOptions& options) {
  const char* own =
      space == ColourSpace::cmyk ? "CMYK" : (space == ColourSpace::lab ? "CIELAB" : "ICCLAB");
  return option_or(options, "PHOTOMETRIC", own) == own &&
         option_or(options, "COMPRESS", "") != "WEBP";
}

void add_tiff_tags(const File& file, const Target& target) {
  add_to_tiff(file, target.description, target.recoding.has_value());
}

void add_cog_defaults(CreationOptions& options, const Target& /*target*/) {
  options.emplace("COMPRESS", "DEFLATE");
  const std::string codec = option_or(options, "COMPRESS", "");
  if (codec == "DEFLATE" || codec == "ZSTD" || codec == "LZW") options.emplace("PREDICTOR", "YES");
  if (codec == "DEFLATE" || codec == "ZSTD") options.emplace("LEVEL", "1");
  options.emplace("BIGTIFF", "IF_SAFER");
  options.emplace("RESAMPLING", "AVERAGE");  // Unlike cubic, it cannot ring beside nodata.
}

size_t cog_copy_memory(const Target& target, const CreationOptions& options) {
  const int64_t side = number_or(options, "BLOCKSIZE", 512);
  return 48_MiB + 32 * target.blocks.encoding.bytes({side, side}) + codec_memory(options);
}

}  // namespace

std::vector<Format> tiff_formats() {
  return {
      {.driver = kTiffDriver,
       .extensions = {".tif", ".tiff"},
       .kept_by_batch = true,
       .reading = {.is_tiff = true,
                   .open_unconverted = open_tiff_unconverted,
                   .colour_space = space_of_tiff,
                   .make_reader = make_tiff_reader,
                   .add_traits = add_tiff_traits,
                   .describe_layout = describe_tiff_layout},
       .holds = {.few_bits = true,
                 .premultiplied_alpha = true,
                 .zero_is_white = true,
                 .exif_bytes = 0,
                 .xmp = true,
                 .profile = true,
                 .iptc = true,
                 .pages = true,
                 .colour_space = tiff_holds_space},
       .writing = {.as_tiff = [](const CreationOptions& options) { return std::optional(options); },
                   .copy_memory = tiff_copy_memory,
                   .after_copy =
                       [](void* copy, const Target& target) {
                         write_other_domains(target.description, copy);
                       },
                   .add_tags = add_tiff_tags}},
      {.driver = "COG",
       .extensions = {".tif"},
       .holds = {.xmp = true, .profile = true},
       .writing = {.builds_overviews = true,
                   .copies_by_tiles = true,
                   .as_tiff = cog_as_tiff,
                   .add_defaults = add_cog_defaults,
                   .copy_memory = cog_copy_memory}}};
}

}  // namespace halotile
