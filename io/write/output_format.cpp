#include "io/write/output_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/bytes.h"
#include "core/error.h"
#include "io/gdal/gdal.h"
#include "io/write/trial_copy.h"

namespace halotile {
namespace {

bool writes_images(GDALDriverH driver) {
  const auto can = [&](const char* key) { return item_of(driver, key) == "YES"; };
  return can(GDAL_DCAP_RASTER) && (can(GDAL_DCAP_CREATE) || can(GDAL_DCAP_CREATECOPY)) &&
         format_of(GDALGetDriverShortName(driver)).writing.is_file;
}

bool has_extension(GDALDriverH driver, const std::string& extension) {
  std::istringstream extensions(item_of(driver, GDAL_DMD_EXTENSIONS));
  for (std::string known; extensions >> known;) {
    if (EQUAL(("." + known).c_str(), extension.c_str())) return true;
  }
  return false;
}

void check_picture(const Target& target, const Format::Holds::Picture& holds) {
  const Encoding& encoding = target.blocks.encoding;
  if (encoding.type != PixelType::uint8 &&
      (!holds.has_16_bits || encoding.type != PixelType::uint16)) {
    const int bits = holds.has_16_bits ? 16 : 8;
    refuse_format(
        target, fmt::format("cannot hold {} pixels", name_of(encoding.type)),
        fmt::format("write a .tif, or give {}--type uint{} if the values fit",
                    target.can_rescale ? fmt::format("--depth {} to rescale, or ", bits) : "", bits)
            .c_str());
  }
  if (encoding.bands() != 1 && encoding.bands() != 3 &&
      target.description.space == ColourSpace::plain) {
    refuse_format(target,
                  fmt::format("holds grey or three colours, not {} bands", encoding.bands()),
                  "write a .tif, or choose with --bands");
  }
  if (encoding.alpha && (!holds.has_alpha || encoding.alpha != encoding.bands())) {
    refuse_format(target,
                  holds.has_alpha ? "holds alpha only as the last band" : "cannot hold alpha",
                  "write a .tif, or leave alpha out with --bands");
  }
  const Rect& area = target.blocks.grid.area;
  if (std::max(area.width, area.height) > holds.longest_side) {
    refuse_format(target, fmt::format("holds at most {} pixels a side", holds.longest_side),
                  "write a .tif");
  }
}

}  // namespace

std::string choose_driver(const std::filesystem::path& path, const std::string& format) {
  const GdalScope gdal;
  if (!format.empty()) {
    GDALDriverH driver = GDALGetDriverByName(format.c_str());
    if (driver == nullptr || !writes_images(driver)) {
      throw UsageError(
          "--format {}: GDAL has no such driver that writes images; try GTiff, COG, PNG or JPEG",
          format);
    }
    return GDALGetDriverShortName(driver);
  }
  if (has_extension(GDALGetDriverByName(kTiffDriver), path.extension())) return kTiffDriver;
  // GDAL lists not all the extensions of these.
  if (const Format* known = format_with_extension(path.extension());
      known != nullptr && known->holds.arrays &&
      GDALGetDriverByName(known->driver.c_str()) != nullptr) {
    return known->driver;
  }
  for (int i = 0; i < GDALGetDriverCount(); ++i) {
    GDALDriverH driver = GDALGetDriver(i);
    if (writes_images(driver) && has_extension(driver, path.extension())) {
      return GDALGetDriverShortName(driver);
    }
  }
  throw UsageError("{}: its extension names no format that can be written; use .tif or --format",
                   path.string());
}

void check_creation_options(const std::string& driver, const CreationOptions& options) {
  if (options.contains("APPEND_SUBDATASET")) {
    throw UsageError(
        "--co APPEND_SUBDATASET: an output is always a new file, and cannot be added to");
  }
  for (const std::string& pair : as_pairs(options)) {
    const GdalScope gdal;
    CPLStringList list = to_list({pair});
    if (GDALValidateCreationOptions(GDALGetDriverByName(driver.c_str()), list.List()) == FALSE) {
      throw UsageError("--co {}: {}", pair,
                       gdal.warnings().empty() ? gdal.reason() : gdal.warnings()[0]);
    }
  }
}

// Several formats take the same options for their codecs.
bool is_lossy(const std::string& driver, const CreationOptions& options) {
  if (const auto own = format_of(driver).writing.is_lossy) return own(options);
  const std::string codec = option_or(options, "COMPRESS", "");
  if (codec == "WEBP") return !is_set(options, "LOSSLESS") && !is_set(options, "WEBP_LOSSLESS");
  const std::string tiles = option_or(options, "TILE_FORMAT", "PNG");
  return codec == "JPEG" || (tiles != "PNG" && tiles != "TIFF") ||
         CPLAtof(option_or(options, "MAX_Z_ERROR", "0").c_str()) > 0;
}

CreationOptions with_copy_defaults(CreationOptions options, const Target& target) {
  if (const auto add_defaults = target.format().writing.add_defaults) add_defaults(options, target);
  return options;
}

CopyLosses check_format_holds(Target& target, const CreationOptions& copy_options) {
  const Format::Holds& holds = target.format().holds;
  if (holds.only_picture) check_picture(target, *holds.only_picture);
  if (holds.only_maps && !target.description.geotransform) {
    refuse_format(target, "holds only images that have a geotransform", "write a .tif");
  }
  try {
    return try_copy(target, copy_options);
  } catch (const UsageError&) {
    // Retry without the colour profile. libpng, for one, rejects some profiles that other formats
    // store unchecked.
    Target plain = target;
    if (plain.description.metadata.erase("COLOR_PROFILE") == 0) throw;
    const CopyLosses losses = try_copy(plain, copy_options);
    const auto keep = target.format().writing.keep_profile;
    const bool is_kept = keep != nullptr && keep(target.description.profile(), plain);
    target = std::move(plain);
    if (is_kept) return losses;
    add_warning(target.notes, "profile-dropped",
                "{} rejects the input's colour profile, which is left out", target.driver);
    return losses;
  }
}

size_t driver_memory(const Target& target, const CreationOptions& copy_options) {
  if (const auto own = target.format().writing.copy_memory) return own(target, copy_options);
  // The driver is not known to stream, so assume that it holds the whole image.
  return 32_MiB + 8 * target.blocks.encoding.bytes(target.blocks.grid.area.size());
}

}  // namespace halotile
