#include "io/write/point_file.h"

#include <fcntl.h>
#include <ogr_api.h>
#include <ogr_srs_api.h>

#include <cmath>

#include <algorithm>
#include "core/error.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"
#include "io/metadata/placement.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// A supported point format: one that GDAL writes without using memory for each point.
struct PointFormat {
  const char* driver;
  const char* extension;
};
constexpr std::array<PointFormat, 4> kFormats = {
    {{"GPKG", ".gpkg"}, {"GeoJSON", ".geojson"}, {"GeoJSON", ".json"}, {"CSV", ".csv"}}};

struct Field {
  const char* name;
  OGRFieldType type;
};
constexpr std::array<Field, 5> kFields = {{{"x", OFTReal},
                                           {"y", OFTReal},
                                           {"column", OFTInteger},
                                           {"row", OFTInteger},
                                           {"response", OFTReal}}};
constexpr std::string_view kCsvTypes = "CoordX,CoordY,Integer,Integer,Real\n";

// Rejects unknown layer options early. GDAL only warns of them, and only when it creates the layer.
void check_layer_options(const PointTarget& target) {
  const std::string known =
      item_of(GDALGetDriverByName(target.driver.c_str()), GDAL_DS_LAYER_CREATIONOPTIONLIST);
  for (const auto& [key, value] : target.options) {
    if (known.find("name='" + key + "'") != std::string::npos) continue;
    throw UsageError("--co {}={}: it is no layer creation option of {}", key, value, target.driver);
  }
}

fs::path with_extension(fs::path path, const char* extension) {
  return path.replace_extension(extension);
}

// Returns whether the .prj beside a CSV belongs to another file. A .prj is matched by the stem
// alone, so one without a .csvt beside it is assumed to be another file's.
bool has_foreign_crs_file(const fs::path& csv) {
  return is_there(with_extension(csv, ".prj")) && !is_there(with_extension(csv, ".csvt"));
}

}  // namespace

std::string choose_point_driver(const fs::path& path, const std::string& name) {
  for (const auto& [driver, extension] : kFormats) {
    if (name.empty() ? EQUAL(path.extension().c_str(), extension) : EQUAL(name.c_str(), driver)) {
      return driver;
    }
  }
  if (!name.empty()) {
    throw UsageError("--format {}: the result is points; give GPKG, GeoJSON or CSV", name);
  }
  throw UsageError("{}: the result is points; give a name that ends in .gpkg, .geojson or .csv",
                   path.string());
}

std::string point_extension(const std::string& driver) {
  const auto* found = std::ranges::find(kFormats, std::string_view(driver), &PointFormat::driver);
  return (found != kFormats.end() ? *found : kFormats[0]).extension;
}

bool drops_metadata(const std::string& driver) { return driver == "CSV"; }

PointTarget choose_point_target(const std::string& path, const OutputOptions& options,
                                const Input& input, const std::string& layer) {
  const GdalScope gdal;
  check_output_path(path, input.files, options.overwrite);
  PointTarget target{.path = path,
                     .driver = choose_point_driver(path, options.format),
                     .layer = layer,
                     .options = parse_creation_options(options.creation_options),
                     .description = input.description};
  if (options.type) throw UsageError("--type: the result is points, which have no pixel type");
  if (GDALGetDriverByName(target.driver.c_str()) == nullptr) {
    throw JobError("{}: this GDAL was built without {}", path, target.driver);
  }
  check_layer_options(target);

  const Placement placement(input.description, input.path);
  if (placement.crs() == nullptr) return target;
  if (target.driver == "GeoJSON" && OSRGetAuthorityCode(placement.crs(), nullptr) == nullptr) {
    target.options.emplace("RFC7946", "YES");
    target.options.emplace("COORDINATE_PRECISION", "9");
    add_warning(
        target.notes, "points-in-degrees",
        "GeoJSON cannot name the image's CRS, so its points are in longitude and latitude; the "
        "fields x and y are not, and a .gpkg keeps the CRS");
  }
  if (target.driver == "CSV" && has_foreign_crs_file(path)) {
    add_warning(target.notes, "crs-not-stored",
                "{} is another file's, so the CSV's CRS is not stored",
                with_extension(path, ".prj").string());
  }
  return target;
}

struct PointFile::Writer {
  Writer(PointTarget chosen, const WorkFolder& work)
      : target(std::move(chosen)), folder(work), placement(target.description, target.path) {}

  // Not every driver notices a failed write.
  void check(bool succeeded) const {
    const int cause = errno;
    if (is_disk_failure(cause)) throw_path_error(cause, target.path, "written");
    gdal.check(target.path.string() + ": cannot be written", succeeded);
  }

  void write_sidecar(const char* extension, std::string_view text) const {
    File(with_extension(folder.result(), extension), O_WRONLY | O_CREAT | O_EXCL, target.path)
        .write(0, text);
  }

  // Writes the .prj and .csvt sidecars, with which GDAL and QGIS open a CSV as points rather than
  // as a table.
  void describe_csv() const {
    if (placement.crs() == nullptr || has_foreign_crs_file(target.path)) return;
    char* text = nullptr;
    const std::array<const char*, 2> options = {"FORMAT=WKT2", nullptr};
    const OGRErr status = OSRExportToWktEx(placement.crs(), &text, options.data());
    const std::unique_ptr<char, decltype(&VSIFree)> wkt(text, VSIFree);
    check(status == OGRERR_NONE);
    write_sidecar(".prj", wkt.get());
    write_sidecar(".csvt", kCsvTypes);
  }

  PointTarget target;
  const WorkFolder& folder;
  GdalScope gdal;
  Placement placement;
  Dataset dataset;
  OGRLayerH layer = nullptr;
  std::unique_ptr<void, decltype(&OGR_F_Destroy)> feature{nullptr, OGR_F_Destroy};
  OGRGeometryH point = nullptr;  // Owned by `feature`.
};

PointFile::PointFile(PointTarget target, const WorkFolder& folder, const std::string& key,
                     const std::string& value)
    : writer_(std::make_unique<Writer>(std::move(target), folder)) {
  folder.clear_result();
  fs::remove(with_extension(folder.staging(), ".csv"));
  Writer& out = *writer_;
  const std::string& driver = out.target.driver;
  // GDAL would otherwise build the spatial index in memory. The commit does the syncing.
  out.gdal.set("OGR_GPKG_ALLOW_THREADED_RTREE", "NO");
  out.gdal.set("OGR_GPKG_MAX_RAM_USAGE_RTREE", std::to_string(kPointFileMemory / 4));
  out.gdal.set("OGR_SQLITE_SYNCHRONOUS", "OFF");

  // The CSV driver would create a folder if the name did not end in .csv.
  const fs::path path =
      driver == "CSV" ? with_extension(out.folder.staging(), ".csv") : out.folder.result();
  out.dataset.reset(
      GDALCreate(GDALGetDriverByName(driver.c_str()), path.c_str(), 0, 0, 0, GDT_Unknown, nullptr));
  out.check(out.dataset != nullptr);

  // A GeoPackage treats a missing CRS as an unknown geographic one, so give it a Cartesian one.
  const std::unique_ptr<void, decltype(&OSRRelease)> plane(
      driver == "GPKG" ? OSRNewSpatialReference(R"(LOCAL_CS["Undefined Cartesian SRS"])") : nullptr,
      OSRRelease);
  CreationOptions options = out.target.options;
  // Without this option, GDAL puts integers in quotes.
  if (driver == "CSV") options.emplace("STRING_QUOTING", "IF_NEEDED");
  if (driver == "GeoJSON") options.emplace("DESCRIPTION", key + "=" + value);
  out.layer = GDALDatasetCreateLayer(
      out.dataset.get(), out.target.layer.c_str(),
      out.placement.crs() != nullptr ? out.placement.crs() : plane.get(),
      driver == "CSV" ? wkbNone : wkbPoint, to_list(as_pairs(options)).List());
  out.check(out.layer != nullptr);
  if (driver == "GPKG") GDALSetMetadataItem(out.layer, key.c_str(), value.c_str(), nullptr);
  for (const auto& [name, type] : kFields) {
    const std::unique_ptr<void, decltype(&OGR_Fld_Destroy)> field(OGR_Fld_Create(name, type),
                                                                  OGR_Fld_Destroy);
    out.check(OGR_L_CreateField(out.layer, field.get(), FALSE) == OGRERR_NONE);
  }
  out.feature.reset(OGR_F_Create(OGR_L_GetLayerDefn(out.layer)));
  if (driver != "CSV") {
    OGR_F_SetGeometryDirectly(out.feature.get(), OGR_G_CreateGeometry(wkbPoint));
    out.point = OGR_F_GetGeometryRef(out.feature.get());
  }
  if (driver == "GPKG") out.check(GDALDatasetStartTransaction(out.dataset.get(), FALSE) == 0);
}

PointFile::~PointFile() = default;

void PointFile::add(int64_t column, int64_t row, double response) {
  const Writer& out = *writer_;
  const auto [x, y] =
      out.placement.of(static_cast<double>(column) + 0.5, static_cast<double>(row) + 0.5);
  if (!std::isfinite(x + y)) {
    throw JobError("{}: the input's georeferencing has no place for column {}, row {}",
                   out.target.path.string(), column, row);
  }
  OGRFeatureH feature = out.feature.get();
  OGR_F_SetFID(feature, OGRNullFID);
  OGR_F_SetFieldDouble(feature, 0, x);
  OGR_F_SetFieldDouble(feature, 1, y);
  OGR_F_SetFieldInteger64(feature, 2, column);
  OGR_F_SetFieldInteger64(feature, 3, row);
  OGR_F_SetFieldDouble(feature, 4, response);
  if (out.point != nullptr) OGR_G_SetPoint_2D(out.point, 0, x, y);
  out.check(OGR_L_CreateFeature(out.layer, feature) == OGRERR_NONE);
}

void PointFile::finish() {
  Writer& out = *writer_;
  const std::string& driver = out.target.driver;
  if (driver == "GPKG") out.check(GDALDatasetCommitTransaction(out.dataset.get()) == OGRERR_NONE);
  out.feature.reset();
  out.dataset.reset();
  out.check(true);
  if (driver == "CSV") {
    fs::rename(with_extension(out.folder.staging(), ".csv"), out.folder.result());
    out.describe_csv();
  }
}

std::optional<std::string> read_point_file_item(const std::string& path, const std::string& key) {
  const GdalScope gdal;
  const std::array<const char*, 3> drivers = {"GPKG", "GeoJSON", nullptr};
  const Dataset dataset(
      GDALOpenEx(readable_name(path).c_str(), GDAL_OF_VECTOR, drivers.data(), nullptr, nullptr));
  if (!dataset || GDALDatasetGetLayerCount(dataset.get()) == 0) return std::nullopt;
  OGRLayerH layer = GDALDatasetGetLayer(dataset.get(), 0);
  const std::string described = item_of(layer, "DESCRIPTION");
  return described.starts_with(key + "=") ? described.substr(key.size() + 1)
                                          : item_of(layer, key.c_str());
}

}  // namespace halotile
