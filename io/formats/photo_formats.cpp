// The format table's entries for photos and other pictures.
#include <algorithm>

#include "core/bytes.h"
#include "io/codec/jpeg_reader.h"
#include "io/codec/jpeg_writer.h"
#include "io/codec/png_reader.h"
#include "io/codec/png_writer.h"
#include "io/formats/format.h"
#include "io/gdal/gdal.h"
#include "io/jpeg2000/jpeg2000_reader.h"
#include "io/jpeg2000/jpeg2000_writer.h"
#include "io/metadata/jpeg_segments.h"
#include "io/metadata/photo_description.h"
#include "io/metadata/png_chunks.h"
#include "io/metadata/webp_chunks.h"
#include "io/read/read_traits.h"
#include "io/write/target.h"

namespace halotile {
namespace {

size_t image_bytes(GDALDatasetH dataset) {
  return size_of_dataset(dataset).area() * pixel_bytes(dataset);
}

constexpr int kUsualQuality = 95;

// A PNG stores nodata as its transparent colour, unless it has alpha.
bool picture_needs_sidecar(const Target& target) {
  const Encoding& encoding = target.blocks.encoding;
  return needs_sidecar(target.description) || (encoding.has_nodata() && encoding.alpha);
}

void add_jpeg_traits(GDALDatasetH dataset, ReadTraits& traits) {
  traits.sequential = true;
  // A handle holds some rows of blocks, all the coefficients of a progressive file, and any mask
  // that GDAL has appended to the file.
  traits.handle_bytes +=
      64 * traits.cached_block_bytes + jpeg_coefficient_bytes(GDALGetDescription(dataset));
  if (GDALGetMaskFlags(GDALGetRasterBand(dataset, 1)) == GMF_PER_DATASET) {
    traits.handle_bytes += size_of_dataset(dataset).area() / 8;
  }
}

void* open_jpeg_unconverted(const std::string& name) {
  GdalScope gdal;
  gdal.set("GDAL_JPEG_TO_RGB", "NO");
  return GDALOpenEx(name.c_str(), GDAL_OF_RASTER, nullptr, nullptr, nullptr);
}

void add_jpeg_defaults(CreationOptions& options, const Target& target) {
  options.emplace("QUALITY",
                  std::to_string(std::max(kUsualQuality, target.description.extras.quality)));
  if (!target.description.exif.empty()) options["WRITE_EXIF_METADATA"] = "NO";
}

bool can_refill_jpeg(const CreationOptions& options) {
  constexpr std::array kKnown = {
      "COMMENT",   "INTERNAL_MASK",      "PROGRESSIVE", "QUALITY", "SOURCE_ICC_PROFILE",
      "WORLDFILE", "WRITE_EXIF_METADATA"};
  return std::ranges::all_of(
      options, [&](const auto& option) { return std::ranges::count(kKnown, option.first) > 0; });
}

// Print has no subsampling, and libjpeg takes at most ten blocks at a time.
Size jpeg_chroma_of(const Target& target) {
  const Size chroma = target.description.extras.chroma.value_or(Size{2, 2});
  const bool is_print = target.blocks.encoding.bands() == 4;
  if (is_print && !target.description.extras.chroma) return {1, 1};
  return chroma.area() <= 4 ? chroma : Size{2, 2};
}

void refill_jpeg_target(const std::filesystem::path& path, const StagedPixels& pixels,
                        const Target& target) {
  const CreationOptions& options = target.copy_options.value();
  const auto quality = static_cast<int>(number_or(options, "QUALITY", kUsualQuality));
  refill_jpeg(path, pixels, {quality, jpeg_chroma_of(target), is_set(options, "PROGRESSIVE")},
              target.path);
}

void add_jpeg_tags(const File& file, const Target& target) {
  const bool has_mask =
      target.blocks.encoding.masks > 0 &&
      CPLTestBool(option_or(target.copy_options.value(), "INTERNAL_MASK", "YES").c_str());
  add_to_jpeg(file, photo_tags_of(target.description, true), has_mask);
}

// To optimise the Huffman tables, libjpeg keeps two bytes for every sample. If halotile encodes in
// runs, that is only for a small image or a sample of a large one.
size_t jpeg_copy_memory(const Target& target, const CreationOptions& options) {
  const Encoding& encoding = target.blocks.encoding;
  Size size = target.blocks.grid.area.size();
  if (target.is_refilled(options) && !is_set(options, "PROGRESSIVE"))
    size.height = std::min(size.height, most_rows_kept_for_jpeg(size.width));
  const size_t plane = 2 * size.grown(8).area();
  const size_t colours = 2 * plane / jpeg_chroma_of(target).area();
  return (encoding.bands() == 1 ? plane : (encoding.bands() - 2) * plane + colours) +
         encoding.masks * size.area() / 4 + 64 * encoding.bytes({size.width, 1});
}

// halotile writes a JPEG's binary EXIF structure itself, so GDAL's text copy of the tags would only
// end up in a sidecar.
void prepare_jpeg_description(Description& description) {
  if (description.exif.empty()) return;
  std::erase_if(description.metadata[""],
                [](const std::string& line) { return line.starts_with("EXIF_"); });
}

Format jpeg_format() {
  return {.driver = "JPEG",
          .extensions = {".jpg", ".jpeg"},
          .kept_by_batch = true,
          .reading = {.is_photo = true,
                      .has_cheap_overviews = true,
                      .open_unconverted = open_jpeg_unconverted,
                      .colour_space =
                          [](void* dataset) {
                            return GDALGetRasterCount(dataset) == 4 ? ColourSpace::cmyk
                                                                    : ColourSpace::plain;
                          },
                      .make_reader = make_jpeg_reader,
                      .add_traits = add_jpeg_traits,
                      .read_tags = read_jpeg_tags},
          .holds = {.only_picture = {{.longest_side = 65'500}},
                    .exif_bytes = kMostJpegExifBytes,
                    .xmp = true,
                    .profile = true,
                    .iptc = true,
                    .colour_space =
                        [](ColourSpace space, bool has_holes, const CreationOptions& options) {
                          return space == ColourSpace::cmyk && !has_holes &&
                                 can_refill_jpeg(options);
                        }},
          .writing = {.notices_failed_writes = true,
                      .takes_quality = true,
                      .add_defaults = add_jpeg_defaults,
                      .is_lossy = [](const CreationOptions& /*options*/) { return true; },
                      .copy_memory = jpeg_copy_memory,
                      .prepare_description = prepare_jpeg_description,
                      .needs_sidecar = picture_needs_sidecar,
                      .can_refill = can_refill_jpeg,
                      .refill = refill_jpeg_target,
                      .add_tags = add_jpeg_tags}};
}

void add_png_traits(GDALDatasetH dataset, ReadTraits& traits) {
  traits.sequential = true;
  if (is_interlaced_png(GDALGetDescription(dataset)))
    traits.handle_bytes += std::min(image_bytes(dataset), 100_MiB);
}

void add_png_defaults(CreationOptions& options, const Target& target) {
  const int bits = target.blocks.encoding.bits;
  if (bits > 0) options.emplace("NBITS", std::to_string(bits));
}

void refill_png_target(const std::filesystem::path& path, const StagedPixels& pixels,
                       const Target& target) {
  refill_png(path, pixels, !target.is_map, target.path);
}

// libpng rejects profiles that viewers accept, such as the sRGB that Photoshop long embedded.
bool keep_png_profile(const std::string& profile, Target& target) {
  if (kind_of_profile(profile) != (target.blocks.encoding.bands() < 3 ? "GRAY" : "RGB "))
    return false;
  target.description.extras.png_colour += png_profile_chunk(profile);
  return true;
}

void add_png_tags(const File& file, const Target& target) {
  add_to_png(file, photo_tags_of(target.description));
}

Format png_format() {
  return {.driver = "PNG",
          .extensions = {".png"},
          .kept_by_batch = true,
          .reading = {.is_photo = true,
                      .make_reader = make_png_reader,
                      .add_traits = add_png_traits,
                      .read_tags = read_png_tags},
          .holds = {.only_picture = {{.has_16_bits = true,
                                      .has_alpha = true,
                                      .longest_side = 1'000'000}},
                    .few_bits = true,
                    .exif_bytes = SIZE_MAX,
                    .xmp = true,
                    .profile = true,
                    .iptc = true,
                    .hdr = true},
          .writing = {.notices_failed_writes = true,
                      .add_defaults = add_png_defaults,
                      .copy_memory = memory_for_rows,
                      .keep_profile = keep_png_profile,
                      .needs_sidecar = picture_needs_sidecar,
                      .can_refill = [](const CreationOptions& options) { return options.empty(); },
                      .refill = refill_png_target,
                      .add_tags = add_png_tags}};
}

void add_webp_defaults(CreationOptions& options, const Target& target) {
  if (options.contains("QUALITY")) return;
  if (target.description.extras.lossless) options.emplace("LOSSLESS", "YES");
  if (!is_set(options, "LOSSLESS")) options["QUALITY"] = std::to_string(kUsualQuality);
}

// A WebP has no chunk for text.
bool webp_needs_sidecar(const Target& target) {
  const PhotoExtras extras = photo_tags_of(target.description).extras;
  return picture_needs_sidecar(target) || target.blocks.encoding.has_nodata() ||
         !extras.texts.empty() || !extras.comments.empty();
}

void add_webp_tags(const File& file, const Target& target) {
  add_to_webp(file, photo_tags_of(target.description));
}

Format webp_format() {
  return {
      .driver = "WEBP",
      .extensions = {".webp"},
      .kept_by_batch = true,
      .reading = {.is_photo = true, .add_traits = decode_at_once, .read_tags = read_webp_tags},
      .holds = {.only_picture = {{.has_alpha = true, .longest_side = 16'383}},
                .exif_bytes = SIZE_MAX,
                .xmp = true,
                .profile = true},
      .writing = {
          .takes_quality = true,
          .add_defaults = add_webp_defaults,
          .is_lossy = [](const CreationOptions& options) { return !is_set(options, "LOSSLESS"); },
          .needs_sidecar = webp_needs_sidecar,
          .add_tags = add_webp_tags}};
}

void add_jpeg2000_traits(GDALDatasetH dataset, ReadTraits& traits) {
  traits.handle_bytes += 8_MiB + traits.block.area() * GDALGetRasterCount(dataset) * 12;
}

// Readers of a product rely on its tiles and its overviews.
void describe_jpeg2000_layout(GDALDatasetH dataset, Input& input) {
  GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
  const Size block = block_of(band);
  if (std::min(block.width, block.height) < 64 || block.width != block.height) return;
  input.own_options = {
      {"BLOCKXSIZE", std::to_string(block.width)},
      {"BLOCKYSIZE", std::to_string(block.height)},
      {"RESOLUTIONS", std::to_string(std::min(GDALGetOverviewCount(band) + 1, 6))}};
}

void add_jpeg2000_defaults(CreationOptions& options, const Target& target) {
  // Each resolution halves the image, which a small window may not allow.
  const Rect& area = target.blocks.grid.area;
  if (std::min(area.width, area.height) < 32) options.erase("RESOLUTIONS");
  if (options.emplace("QUALITY", "100").second) options.emplace("REVERSIBLE", "YES");
  options.emplace("WRITE_METADATA", "YES");  // Otherwise it goes to a sidecar.
}

size_t jpeg2000_copy_memory(const Target& target, const CreationOptions& options) {
  const Size block{number_or(options, "BLOCKXSIZE", 1024), number_or(options, "BLOCKYSIZE", 1024)};
  return 16_MiB + 16 * target.blocks.encoding.bytes(block.clipped(target.blocks.grid.area.size()));
}

Format jpeg2000_format() {
  return {
      .driver = "JP2OpenJPEG",
      .extensions = {".jp2"},
      .kept_by_batch = true,
      .reading = {.decodes_slowly = true,
                  .make_reader = make_jpeg2000_reader,
                  .add_traits = add_jpeg2000_traits,
                  .describe_layout = describe_jpeg2000_layout},
      .holds = {.few_bits = true},
      .writing = {
          .copies_on_threads = true,
          .add_defaults = add_jpeg2000_defaults,
          .is_lossy = [](const CreationOptions& options) { return !is_set(options, "REVERSIBLE"); },
          .copy_memory = jpeg2000_copy_memory,
          .gpu_saving = jpeg2000_gpu_saving,
          .encode_on_gpu = encode_jpeg2000}};
}

}  // namespace

std::vector<Format> photo_formats() {
  std::vector<Format> formats = {
      jpeg_format(),
      png_format(),
      webp_format(),
      jpeg2000_format(),
      {.driver = "JP2KAK", .extensions = {".j2k"}, .reading = {.add_traits = add_jpeg2000_traits}},
      {.driver = "GIF", .extensions = {".gif"}, .reading = {.add_traits = decode_at_once}},
      {.driver = "BMP", .extensions = {".bmp"}, .writing = {.copy_memory = memory_for_rows}},
      {.driver = "PNM",
       .extensions = {".pgm", ".ppm"},
       .writing = {.copy_memory = memory_for_rows}}};
  for (const char* driver : {"JP2ECW", "JP2MrSID", "JP2Lura"}) {
    formats.push_back({.driver = driver, .reading = {.add_traits = add_jpeg2000_traits}});
  }
  for (const char* driver : {"JPEGXL", "AVIF"}) {
    formats.push_back({.driver = driver, .reading = {.add_traits = decode_at_once}});
  }
  return formats;
}

}  // namespace halotile
