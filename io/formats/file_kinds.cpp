#include "io/formats/file_kinds.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/error.h"
#include "io/disk/anywhere.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"
#include "io/write/output_format.h"
#include "io/write/vector_file.h"

namespace halotile {
namespace {

// Each list of extensions begins and ends with a space, so that a search can match whole words.
constexpr std::string_view kSidecars =
    " .aux .csvt .imd .j2w .jgw .jpgw .msk .ovr .pgw .pngw .prj .qml .rpb .rrd .sta .tfw .thm "
    ".tifw "
    ".wld .xmp ";
// These are images, although GDAL may have no driver for them.
constexpr std::string_view kOtherImages =
    " .czi .dcm .dpx .exr .insp .jfif .jpe .jpf .jpx .jxl .jxr .lif .mpo .nd2 .pcx .psb .psd .qoi "
    ".tga .xcf ";
// These are not images, although GDAL would render some of them, or open the image they describe.
constexpr std::string_view kDocuments =
    " .csv .geojson .hdr .htm .html .json .jsonl .kml .log .md .pdf .tsv .txt .xml .yaml .yml ";

bool is_listed(std::string_view list, std::string extension) {
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return !extension.empty() && list.find(fmt::format(" {} ", extension)) != std::string_view::npos;
}

}  // namespace

bool is_sidecar(const std::filesystem::path& path) {
  return is_listed(kSidecars, path.extension()) || path.native().ends_with(".aux.xml") ||
         path.stem().extension() == ".vat";
}

bool is_document(const std::filesystem::path& path) {
  return is_listed(kDocuments, path.extension());
}

bool has_image_extension(const std::filesystem::path& path) {
  return format_with_extension(path.extension()) != nullptr;
}

bool is_meant_as_image(const std::filesystem::path& path) {
  if (has_image_extension(path) || is_store(path) || is_listed(kOtherImages, path.extension()))
    return true;
  if (is_sidecar(path) || is_document(path)) return false;
  const GdalScope gdal;
  const std::string source = readable_name(path);
  if (camera_format_of(source) != nullptr) return true;
  // A photo or TIFF that has lost its extension counts even if it is damaged.
  if (GDALDriverH driver = GDALIdentifyDriverEx(source.c_str(), GDAL_OF_RASTER, nullptr, nullptr)) {
    const Format::Reading& format = format_of(GDALGetDriverShortName(driver)).reading;
    if (format.is_photo || format.is_tiff) return true;
  }
  return Dataset(GDALOpenEx(source.c_str(), GDAL_OF_RASTER, nullptr, nullptr, nullptr)) != nullptr;
}

std::string driver_by_header(const std::filesystem::path& path) {
  const Format* named = format_with_extension(path.extension());
  if (named != nullptr && named->kept_by_batch) return {};
  const auto has_header = [&](const char* extension) {
    return exists_anywhere(path.native() + extension) ||
           exists_anywhere(std::filesystem::path(path).replace_extension(extension));
  };
  if (!has_header(".hdr") && !has_header(".HDR")) return {};
  const GdalScope gdal;
  const Dataset dataset = try_to_open(path);
  const std::string driver = dataset ? driver_of(dataset.get()) : "";
  return format_of(driver).kept_by_batch && format_of(driver).extensions.empty() ? driver : "";
}

std::string ExtensionRule::for_output_of(const std::string& own) const {
  const auto driver_for = [&](const std::string& name) {
    return vectors ? choose_vector_driver(*vectors, name, format) : choose_driver(name, format);
  };
  if (given.find('/') != std::string::npos) {
    throw UsageError("--extension {}: give one such as tif or png", given);
  }
  if (!given.empty()) {
    std::string extension = given.starts_with('.') ? given : '.' + given;
    driver_for("--extension *" + extension);
    return extension;
  }
  if (vectors && format.empty()) return vector_extension("");
  if (format.empty()) {
    const Format* input = format_with_extension(own);
    if (input != nullptr && input->holds.arrays && (input->kept_by_batch || has_variable))
      return own;
    if (input == nullptr || !input->kept_by_batch || (floats && !input->reading.is_tiff))
      return ".tif";
    const CreationOptions defaults = with_copy_defaults({}, {.driver = input->driver});
    return map && is_lossy(input->driver, defaults) ? ".png" : own;
  }
  const GdalScope gdal;
  const std::string driver = driver_for("");
  if (vectors) return vector_extension(driver);
  const CPLStringList known(
      CSLTokenizeString(item_of(GDALGetDriverByName(driver.c_str()), GDAL_DMD_EXTENSIONS).c_str()));
  if (own.size() > 1 && known.FindString(own.c_str() + 1) >= 0) return own;
  if (!known.empty()) return fmt::format(".{}", known[0]);
  return format_of(driver).extensions.empty() ? ".img" : format_of(driver).extensions[0];
}

}  // namespace halotile
