#include "io/formats.h"

#include <cpl_vsi.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <sstream>

#include "core/bytes.h"
#include "core/error.h"
#include "io/gdal.h"
#include "io/tiff_writer.h"

namespace halotile {
namespace {

bool is_one_of(const std::string& name, std::initializer_list<const char*> names) {
  return std::ranges::find(names, name) != names.end();
}

bool writes_images(GDALDriverH driver) {
  const auto can = [&](const char* key) { return item_of(driver, key) == "YES"; };
  // These refer to pixels elsewhere, or keep them in memory.
  return can(GDAL_DCAP_RASTER) && (can(GDAL_DCAP_CREATE) || can(GDAL_DCAP_CREATECOPY)) &&
         !is_one_of(GDALGetDriverShortName(driver), {"VRT", "MEM", "GTI"});
}

bool has_extension(GDALDriverH driver, const std::string& extension) {
  std::istringstream extensions(item_of(driver, GDAL_DMD_EXTENSIONS));
  for (std::string known; extensions >> known;) {
    if (EQUAL(("." + known).c_str(), extension.c_str())) return true;
  }
  return false;
}

[[noreturn]] void refuse(const Target& target, const std::string& fault, const char* way_out) {
  throw UsageError("{}: {} {}; {}", target.path.string(), target.driver, fault, way_out);
}

int64_t number_or(const CreationOptions& options, const char* key, int64_t fallback) {
  const int64_t value = std::strtoll(option_or(options, key, "").c_str(), nullptr, 10);
  return value > 0 ? std::min<int64_t>(value, 1 << 20) : fallback;
}

// libtiff does not tell ZSTD or LZMA how small a block is, so they make their largest tables.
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

// The photo formats would take most of what they cannot hold, and quietly change it.
void check_photo_format(const Target& target) {
  const Encoding& encoding = target.blocks.encoding;
  const bool png = target.driver == "PNG";
  if (encoding.type != PixelType::uint8 && (!png || encoding.type != PixelType::uint16)) {
    refuse(target, fmt::format("cannot hold {} pixels", name_of(encoding.type)),
           png ? "write a .tif, or give --type uint16 if the values fit"
               : "write a .tif, or give --type uint8 if the values fit");
  }
  if (encoding.bands() != 1 && encoding.bands() != 3) {
    refuse(target, fmt::format("holds grey or three colours, not {} bands", encoding.bands()),
           "write a .tif, or choose with --bands");
  }
  if (encoding.alpha && (target.driver == "JPEG" || encoding.alpha != encoding.bands())) {
    refuse(target,
           target.driver == "JPEG" ? "cannot hold alpha" : "holds alpha only as the last band",
           "write a .tif, or leave alpha out with --bands");
  }
  const int64_t limit = png ? 1'000'000 : (target.driver == "JPEG" ? 65'500 : 16'383);
  const Rect& area = target.blocks.grid.area;
  if (std::max(area.width, area.height) > limit) {
    refuse(target, fmt::format("holds at most {} pixels a side", limit), "write a .tif");
  }
}

// A folder for a trial, in memory where the driver can write there.
class TrialFolder {
 public:
  explicit TrialFolder(GDALDriverH driver) {
    static std::atomic<int> count = 0;
    // netCDF's claim to virtual files holds for reading only.
    const bool in_memory = item_of(driver, GDAL_DCAP_VIRTUALIO) == "YES" &&
                           std::string_view(GDALGetDriverShortName(driver)) != "netCDF";
    const std::filesystem::path root =
        in_memory ? "/vsimem" : std::filesystem::temp_directory_path();
    path_ = root / fmt::format("halotile-trial-{}-{}", getpid(), count++);
    VSIMkdir(path_.c_str(), 0700);
  }
  ~TrialFolder() { VSIRmdirRecursive(path_.c_str()); }
  TrialFolder(const TrialFolder&) = delete;
  TrialFolder& operator=(const TrialFolder&) = delete;

  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Copies a few blank pixels the way that the real ones will go, and looks at what comes back.
void try_copy(const Target& target, const CreationOptions& options) {
  const GdalScope gdal;
  const Encoding& encoding = target.blocks.encoding;
  GDALDriverH driver = GDALGetDriverByName(target.driver.c_str());
  const TrialFolder folder(driver);
  create_empty_tiff(folder / "staging.tif", target.blocks.grid.area.size().clipped({64, 64}),
                    encoding, target.description, target.tiff.creation, target.path);
  const Dataset staging = open_dataset(folder / "staging.tif");
  const std::string trial = folder / ("trial" + target.path.extension().string());
  CPLStringList list = to_list(as_pairs(options));
  const bool made = Dataset(GDALCreateCopy(driver, trial.c_str(), staging.get(), FALSE, list.List(),
                                           nullptr, nullptr)) != nullptr;
  const std::string pixels = fmt::format("{} band{} of {}", encoding.planes(),
                                         encoding.planes() == 1 ? "" : "s", name_of(encoding.type));
  const char* way_out = "write a plain .tif, or change --co, --type or --bands";
  if (!made || gdal.failed()) {
    std::string reason = gdal.reason();
    if (const size_t at = reason.find(trial); at != std::string::npos) {
      reason.replace(at, trial.size(), target.path.filename());
    }
    refuse(target, fmt::format("cannot write {} this way ({})", pixels, reason), way_out);
  }
  const Dataset copy(GDALOpenEx(trial.c_str(), GDAL_OF_RASTER, nullptr, nullptr, nullptr));
  if (!copy || GDALGetRasterCount(copy.get()) == 0) return;  // Some formats are only written.

  const std::optional<PixelType> type = type_of(GDALGetRasterBand(copy.get(), 1));
  const auto holds = [&](PixelValue value) { return type && as_stored(*type, value) == value; };
  // A COG of JPEG tiles turns alpha into a mask.
  const int planes = GDALGetRasterCount(copy.get());
  const bool masked = GDALGetMaskFlags(GDALGetRasterBand(copy.get(), 1)) == GMF_PER_DATASET;
  if (planes < (masked ? encoding.bands() : encoding.planes()) ||
      (type != encoding.type &&
       (is_float(encoding.type) || !holds(nearest_value(encoding.type, 0x1p70L)) ||
        !holds(nearest_value(encoding.type, -0x1p70L))))) {
    refuse(target, "cannot hold " + pixels, way_out);
  }
  for (int plane = 0; plane < std::min(planes, encoding.planes()); ++plane) {
    if (encoding.alpha != plane && !options.contains("ALPHA") &&
        GDALGetRasterColorInterpretation(GDALGetRasterBand(copy.get(), plane + 1)) ==
            GCI_AlphaBand) {
      refuse(target, fmt::format("would turn band {} into alpha", plane + 1), way_out);
    }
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
  if (has_extension(GDALGetDriverByName("GTiff"), path.extension())) return "GTiff";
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

bool is_lossy(const std::string& driver, const CreationOptions& options) {
  const auto asked = [&](const char* key) {
    return CPLTestBool(option_or(options, key, "NO").c_str());
  };
  const std::string codec = option_or(options, "COMPRESS", "");
  if (driver == "WEBP" || codec == "WEBP") return !asked("LOSSLESS") && !asked("WEBP_LOSSLESS");
  if (driver == "JP2OpenJPEG") return !asked("REVERSIBLE");
  return driver == "JPEG" || codec == "JPEG" ||
         !is_one_of(option_or(options, "TILE_FORMAT", "PNG"), {"PNG", "TIFF"}) ||
         CPLAtof(option_or(options, "MAX_Z_ERROR", "0").c_str()) > 0;
}

CreationOptions with_copy_defaults(CreationOptions options, const Target& target) {
  const Encoding& encoding = target.blocks.encoding;
  if (target.driver == "COG") {
    options.emplace("COMPRESS", "DEFLATE");
    if (is_one_of(option_or(options, "COMPRESS", ""), {"DEFLATE", "ZSTD", "LZW"})) {
      options.emplace("PREDICTOR", "YES");
    }
    if (is_one_of(option_or(options, "COMPRESS", ""), {"DEFLATE", "ZSTD"})) {
      options.emplace("LEVEL", "1");
    }
    options.emplace("BIGTIFF", "IF_SAFER");
    options.emplace("RESAMPLING", "AVERAGE");  // Unlike cubic, it cannot ring beside nodata.
  } else if (target.driver == "JPEG") {
    options.emplace("QUALITY", "95");
    if (!target.description.exif.empty()) options["WRITE_EXIF_METADATA"] = "NO";
  } else if (target.driver == "PNG") {
    if (encoding.bits > 0) options.emplace("NBITS", std::to_string(encoding.bits));
  } else if (target.driver == "GPKG" && encoding.type == PixelType::uint8) {
    options.emplace("TILE_FORMAT", "PNG");  // GDAL would mix in JPEG tiles.
  } else if (target.driver == "JP2OpenJPEG" && !options.contains("QUALITY")) {
    options.emplace("QUALITY", "100");
    options.emplace("REVERSIBLE", "YES");
  }
  return options;
}

void check_format_holds(Target& target, const CreationOptions& copy_options) {
  if (is_one_of(target.driver, {"JPEG", "PNG", "WEBP"})) check_photo_format(target);
  if (target.driver == "GPKG" && !target.description.geotransform) {
    refuse(target, "holds only images that have a geotransform", "write a .tif");
  }
  try {
    try_copy(target, copy_options);
  } catch (const UsageError&) {
    // libpng, for one, rejects some colour profiles that other formats carry without a look.
    if (target.description.metadata.erase("COLOR_PROFILE") == 0) throw;
    try_copy(target, copy_options);
    target.notes.push_back(target.driver +
                           " rejects the input's colour profile, which is left out");
  }
}

size_t driver_memory(const Target& target, const CreationOptions& copy_options) {
  const Encoding& encoding = target.blocks.encoding;
  const Size size = target.blocks.grid.area.size();
  const size_t row = encoding.bytes({size.width, 1});
  const size_t image = encoding.bytes(size);
  if (target.driver == "JPEG") {
    // GDAL optimises the Huffman tables, for which libjpeg keeps two bytes for every sample. Each
    // of the two colour differences has a quarter of the pixels.
    const size_t per_pixel = encoding.bands() == 1 ? 2 : 3;
    return size.grown(8).area() * per_pixel + encoding.masks * size.area() / 4 + 64 * row;
  }
  if (target.driver == "COG") {
    const int64_t side = number_or(copy_options, "BLOCKSIZE", 512);
    return 48_MiB + 32 * encoding.bytes({side, side}) + codec_memory(copy_options);
  }
  if (target.driver == "GTiff") {
    const bool tiled = CPLTestBool(option_or(copy_options, "TILED", "YES").c_str());
    const Size block{tiled ? number_or(copy_options, "BLOCKXSIZE", 512) : size.width,
                     number_or(copy_options, "BLOCKYSIZE", 512)};
    return 16_MiB + 8 * encoding.bytes(block) + codec_memory(copy_options);
  }
  if (target.driver == "JP2OpenJPEG") {
    const Size block{number_or(copy_options, "BLOCKXSIZE", 1024),
                     number_or(copy_options, "BLOCKYSIZE", 1024)};
    return 16_MiB + 16 * encoding.bytes(block.clipped(size));
  }
  if (is_one_of(target.driver, {"PNG", "ENVI", "EHdr", "HFA", "BMP", "PNM", "AAIGrid", "XYZ",
                                "netCDF", "GPKG", "PCIDSK", "RST", "SAGA", "ERS", "NITF"})) {
    return 32_MiB + 8 * row;
  }
  return 32_MiB + 8 * image;  // Nothing says that it streams, so assume the worst.
}

}  // namespace halotile
