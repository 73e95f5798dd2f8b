// The format table's entries for geospatial and scientific formats other than TIFF.
#include <ogr_api.h>
#include <algorithm>

#include "core/bytes.h"
#include "core/error.h"
#include "io/arrays/zarr_name.h"
#include "io/formats/format.h"
#include "io/gdal/gdal.h"
#include "io/read/read_traits.h"
#include "io/write/target.h"

namespace halotile {
namespace {

// Returns the total bytes of a classic netCDF file's variables, which make up the whole file except
// its header. Returns zero for any other file.
std::uint64_t netcdf_bytes(const std::string& file) {
  if (VsiFile(file).read(0, 3) != "CDF") return 0;
  const Dataset dataset(
      GDALOpenEx(file.c_str(), GDAL_OF_MULTIDIM_RASTER, nullptr, nullptr, nullptr));
  if (!dataset) return 0;
  const std::shared_ptr<GDALGroupHS> root(GDALDatasetGetRootGroup(dataset.get()), GDALGroupRelease);
  const CPLStringList names(GDALGroupGetMDArrayNames(root.get(), nullptr));
  std::uint64_t bytes = 0;
  for (const std::string& name : to_strings(names.List())) {
    const std::shared_ptr<GDALMDArrayHS> array(
        GDALGroupOpenMDArray(root.get(), name.c_str(), nullptr), GDALMDArrayRelease);
    if (!array) continue;
    const std::shared_ptr<GDALExtendedDataTypeHS> type(GDALMDArrayGetDataType(array.get()),
                                                       GDALExtendedDataTypeRelease);
    // GDAL 3.6 widens signed bytes to Int16, so a variable of that type may have one byte a value.
    const GDALDataType numeric = GDALExtendedDataTypeGetNumericDataType(type.get());
    const bool maybe_bytes = numeric == GDT_Int16 && gdal_type(PixelType::int8) == GDT_Byte;
    bytes += GDALMDArrayGetTotalElementsCount(array.get()) *
             (maybe_bytes ? 1 : GDALGetDataTypeSizeBytes(numeric));
  }
  return bytes;
}

void check_length(const std::string& file, std::uint64_t least) {
  const std::uint64_t size = VsiFile(file).size();
  if (size >= least) return;
  throw DamageError("{}: the file is cut short at byte {}, of at least {}", file, size, least);
}

std::uint64_t band_bytes(GDALDatasetH dataset, int band) {
  return size_of_dataset(dataset).area() *
         GDALGetDataTypeSizeBytes(GDALGetRasterDataType(GDALGetRasterBand(dataset, band)));
}

// A PCIDSK header gives the file's length in blocks. Each band may also be in a raw file of its
// own.
void verify_pcidsk(GDALDatasetH dataset, const std::vector<std::string>& files) {
  constexpr std::uint64_t kBlock = 512;
  const std::string header = VsiFile(files[0]).read(0, kBlock);
  if (header.size() < kBlock) check_length(files[0], kBlock);
  check_length(files[0], kBlock * std::strtoull(header.substr(16, 16).c_str(), nullptr, 10));
  for (int band = 1; band <= GDALGetRasterCount(dataset); ++band) {
    for (const std::string& file : files) {
      if (file.ends_with(fmt::format(".{:03}", band)))
        check_length(file, band_bytes(dataset, band));
    }
  }
}

// GDAL returns blank pixels for a tile that SQLite cannot reach, and reads damaged tiles without an
// error. This function therefore checks the file's length and runs SQLite's own check.
void verify_geopackage(GDALDatasetH dataset, const std::vector<std::string>& files) {
  const std::string& file = files[0];
  const std::string header = VsiFile(file).read(0, 100);
  if (header.size() < 100) check_length(file, 100);
  const auto number = [&](size_t at, size_t count) {
    std::uint64_t value = 0;
    for (const unsigned char byte : header.substr(at, count)) value = value << 8U | byte;
    return value;
  };
  const std::uint64_t page = number(16, 2) == 1 ? 65536 : number(16, 2);
  if (number(24, 4) == number(92, 4)) check_length(file, page * number(28, 4));

  const GdalScope gdal;
  OGRLayerH answer = GDALDatasetExecuteSQL(dataset, "PRAGMA quick_check(1)", nullptr, nullptr);
  std::string verdict = gdal.reason();
  if (OGRFeatureH row = answer != nullptr ? OGR_L_GetNextFeature(answer) : nullptr) {
    verdict = OGR_F_GetFieldAsString(row, 0);
    OGR_F_Destroy(row);
  }
  if (answer != nullptr) GDALDatasetReleaseResultSet(dataset, answer);
  std::ranges::replace(verdict, '\n', ' ');
  if (verdict != "ok") throw DamageError("{}: the database is damaged: {}", file, verdict);
}

void verify_netcdf(GDALDatasetH /*dataset*/, const std::vector<std::string>& files) {
  check_length(files[0], netcdf_bytes(files[0]));
}

void verify_pcraster(GDALDatasetH dataset, const std::vector<std::string>& files) {
  check_length(files[0], 256 + band_bytes(dataset, 1));
}

void verify_envi(GDALDatasetH dataset, const std::vector<std::string>& files) {
  if (item_of(dataset, "file_compression", "ENVI") == "1") return;
  check_length(files[0],
               std::strtoull(item_of(dataset, "header_offset", "ENVI").c_str(), nullptr, 10) +
                   GDALGetRasterCount(dataset) * band_bytes(dataset, 1));
}

void describe_envi_layout(GDALDatasetH dataset, Input& input) {
  const std::string order = item_of(dataset, "INTERLEAVE", "IMAGE_STRUCTURE");
  input.own_options["INTERLEAVE"] = order == "LINE" ? "BIL" : (order == "PIXEL" ? "BIP" : "BSQ");
  const std::string longer = fmt::format("{}.hdr", GDALGetDescription(dataset));
  if (std::ranges::count(files_of(dataset), longer) > 0) input.own_options["SUFFIX"] = "ADD";
}

void add_netcdf_defaults(CreationOptions& options, const Target& target) {
  if (!target.array || !option_or(options, "FORMAT", "NC4").starts_with("NC4")) return;
  options.insert({{"COMPRESS", "DEFLATE"}, {"ZLEVEL", "1"}});
}

void add_zarr_defaults(CreationOptions& options, const Target& /*target*/) {
  if (options.emplace("COMPRESS", "ZLIB").second) options.emplace("ZLIB_LEVEL", "1");
}

// An ENVI header records its file's name, which must not include the work folder.
void finish_envi_header(GDALDatasetH copy, const Target& target) {
  write_other_domains(target.description, copy);
  GDALSetDescription(copy, target.path.filename().c_str());
}

// The netCDF and HDF libraries have caches of their own, and one lock guards each of them.
void add_hdf_traits(GDALDatasetH dataset, ReadTraits& traits) {
  traits.sequential = traits.block.width >= size_of_dataset(dataset).width;
  traits.handle_bytes += 24_MiB;
}

// By default, GDAL would store some tiles as lossy JPEG.
void add_geopackage_defaults(CreationOptions& options, const Target& target) {
  if (target.blocks.encoding.type == PixelType::uint8) options.emplace("TILE_FORMAT", "PNG");
}

}  // namespace

std::vector<Format> grid_formats() {
  const Format::Writing by_rows{.copy_memory = memory_for_rows};
  std::vector<Format> formats = {
      {.driver = "VRT",
       .extensions = {".vrt"},
       .reading = {.refers_to_sources = true},
       .writing = {.is_file = false}},
      {.driver = "GTI", .writing = {.is_file = false}},
      {.driver = kMemoryDriver, .writing = {.is_file = false}},
      {.driver = "netCDF",
       .extensions = {".nc", ".nc4"},
       .reading = {.needs_real_file = true,
                   .variable_spelling = "NETCDF:\"{}\":{}",
                   .add_traits = add_hdf_traits,
                   .verify = verify_netcdf},
       .holds = {.arrays = true},
       .writing = {.needs_real_file = true,
                   .add_defaults = add_netcdf_defaults,
                   .copy_memory = memory_for_rows}},
      {.driver = kZarrDriver,
       .extensions = {".zarr"},
       .kept_by_batch = true,
       .holds = {.arrays = true},
       .writing = {.only_as_array = true, .add_defaults = add_zarr_defaults}},
      {.driver = "HDF4Image",
       .extensions = {".hdf"},
       .reading = {.needs_real_file = true, .add_traits = add_hdf_traits}},
      {.driver = "HDF5Image",
       .extensions = {".h5"},
       .reading = {.variable_spelling = "HDF5:\"{}\"://{}", .add_traits = add_hdf_traits}},
      {.driver = "GRIB", .reading = {.add_traits = decode_at_once}},
      {.driver = "ENVI",
       .kept_by_batch = true,
       .reading = {.verify = verify_envi, .describe_layout = describe_envi_layout},
       .writing = {.copy_memory = memory_for_rows, .after_copy = finish_envi_header}},
      {.driver = "GPKG",
       .reading = {.verify = verify_geopackage},
       .holds = {.only_maps = true},
       .writing = {.add_defaults = add_geopackage_defaults, .copy_memory = memory_for_rows}},
      {.driver = "MBTiles", .reading = {.verify = verify_geopackage}},
      {.driver = "PCIDSK", .reading = {.verify = verify_pcidsk}, .writing = by_rows},
      {.driver = "PCRaster", .reading = {.verify = verify_pcraster}},
      {.driver = "HFA", .extensions = {".img"}, .writing = by_rows},
      {.driver = "NITF", .extensions = {".ntf", ".nitf"}, .writing = by_rows},
      {.driver = "SRTMHGT", .extensions = {".hgt"}},
      {.driver = "USGSDEM", .extensions = {".dem"}}};
  for (const char* driver : {"HDF4", "HDF5"})
    formats.push_back({.driver = driver, .reading = {.add_traits = add_hdf_traits}});
  for (const char* driver : {"EHdr", "AAIGrid", "XYZ", "RST", "SAGA", "ERS"}) {
    formats.push_back({.driver = driver, .writing = by_rows});
  }
  return formats;
}

}  // namespace halotile
