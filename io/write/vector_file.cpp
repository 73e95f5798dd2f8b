#include "io/write/vector_file.h"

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

// A supported format: one that GDAL writes without using memory for each feature.
struct VectorFormat {
  const char* driver;
  const char* extension;
  bool holds_lines = true;
};
constexpr std::array<VectorFormat, 5> kFormats = {{{"GPKG", ".gpkg"},
                                                   {"GeoJSON", ".geojson"},
                                                   {"GeoJSON", ".json"},
                                                   {"FlatGeobuf", ".fgb"},
                                                   {"CSV", ".csv", false}}};

const VectorFormat* find_vector_format(Geometry geometry, const fs::path& path,
                                       const std::string& name) {
  for (const VectorFormat& format : kFormats) {
    if (geometry == Geometry::lines && !format.holds_lines) continue;
    if (name.empty() ? EQUAL(path.extension().c_str(), format.extension)
                     : EQUAL(name.c_str(), format.driver))
      return &format;
  }
  return nullptr;
}

const char* plural_of(Geometry geometry) {
  return geometry == Geometry::lines ? "lines" : "points";
}

struct Field {
  const char* name;
  OGRFieldType type;
};
std::vector<Field> fields_of(Geometry geometry) {
  if (geometry == Geometry::lines)
    return {{"length", OFTReal}, {"pixels", OFTInteger}, {"strength", OFTReal}};
  return {{"x", OFTReal},
          {"y", OFTReal},
          {"column", OFTInteger},
          {"row", OFTInteger},
          {"response", OFTReal}};
}
constexpr std::string_view kCsvTypes = "CoordX,CoordY,Integer,Integer,Real\n";

// Rejects unknown layer options early. GDAL only warns of them, and only when it creates the layer.
void check_layer_options(const VectorTarget& target) {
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

std::string choose_vector_driver(Geometry geometry, const fs::path& path, const std::string& name) {
  if (const VectorFormat* format = find_vector_format(geometry, path, name)) return format->driver;
  ensure(geometry == Geometry::points, "lines are made only if their format is asked for");
  if (!name.empty()) {
    throw UsageError("--format {}: the result is points; give GPKG, GeoJSON, FlatGeobuf or CSV",
                     name);
  }
  throw UsageError(
      "{}: the result is points; give a name that ends in .gpkg, .geojson, .fgb or .csv",
      path.string());
}

bool asks_for_lines(const fs::path& path, const std::string& name) {
  return find_vector_format(Geometry::lines, path, name) != nullptr && !EQUAL(name.c_str(), "GPKG");
}

std::string vector_extension(const std::string& driver) {
  const auto* found = std::ranges::find(kFormats, std::string_view(driver), &VectorFormat::driver);
  return (found != kFormats.end() ? *found : kFormats[0]).extension;
}

bool drops_metadata(const std::string& driver) { return driver == "CSV" || driver == "FlatGeobuf"; }

VectorTarget choose_vector_target(Geometry geometry, const std::string& path,
                                  const OutputOptions& options, const Input& input,
                                  const std::string& layer) {
  const GdalScope gdal;
  check_output_path(path, input.files, options.overwrite);
  VectorTarget target{.geometry = geometry,
                      .path = path,
                      .driver = choose_vector_driver(geometry, path, options.format),
                      .layer = layer,
                      .options = parse_creation_options(options.creation_options),
                      .description = input.description};
  if (options.type)
    throw UsageError("--type: the result is {}, which have no pixel type", plural_of(geometry));
  if (GDALGetDriverByName(target.driver.c_str()) == nullptr) {
    throw JobError("{}: this GDAL was built without {}", path, target.driver);
  }
  check_layer_options(target);

  const Placement placement(input.description, input.path);
  if (placement.crs() == nullptr) return target;
  if (target.driver == "GeoJSON" && OSRGetAuthorityCode(placement.crs(), nullptr) == nullptr) {
    target.options.emplace("RFC7946", "YES");
    target.options.emplace("COORDINATE_PRECISION", "9");
    add_warning(target.notes, "points-in-degrees",
                "GeoJSON cannot name the image's CRS, so its {} are in longitude and latitude; {}a "
                ".gpkg keeps the CRS",
                plural_of(geometry),
                geometry == Geometry::points ? "the fields x and y are not, and " : "");
  }
  if (target.driver == "CSV" && has_foreign_crs_file(path)) {
    add_warning(target.notes, "crs-not-stored",
                "{} is another file's, so the CSV's CRS is not stored",
                with_extension(path, ".prj").string());
  }
  return target;
}

struct VectorFile::Writer {
  Writer(VectorTarget chosen, const WorkFolder& work, std::string item_key, std::string item_value)
      : target(std::move(chosen)),
        folder(work),
        key(std::move(item_key)),
        value(std::move(item_value)),
        placement(target.description, target.path) {}

  void create(bool stays_empty);

  // Not every driver notices a failed write.
  void check(bool succeeded) const {
    const int cause = errno;
    if (is_disk_failure(cause)) throw_path_error(cause, target.path, "written");
    gdal.check(target.path.string() + ": cannot be written", succeeded);
  }

  // The drivers for CSV and FlatGeobuf would create a folder if the name had another extension.
  fs::path working_path() const {
    return with_extension(folder.staging(), vector_extension(target.driver).c_str());
  }

  std::array<double, 2> place(double column, double row) const {
    const std::array<double, 2> found = placement.of(column, row);
    if (!std::isfinite(found[0] + found[1])) {
      throw JobError("{}: the input's georeferencing has no place for column {}, row {}",
                     target.path.string(), std::floor(column), std::floor(row));
    }
    return found;
  }

  void write_feature() const {
    OGR_F_SetFID(feature.get(), OGRNullFID);
    check(OGR_L_CreateFeature(layer, feature.get()) == OGRERR_NONE);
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

  VectorTarget target;
  const WorkFolder& folder;
  std::string key;
  std::string value;
  GdalScope gdal;
  Placement placement;
  Dataset dataset;
  OGRLayerH layer = nullptr;
  std::unique_ptr<void, decltype(&OGR_F_Destroy)> feature{nullptr, OGR_F_Destroy};
  OGRGeometryH geometry = nullptr;  // Owned by `feature`.
};

void VectorFile::Writer::create(bool stays_empty) {
  folder.clear_result();
  const fs::path path = working_path();
  for (const char* ending : {"", "-journal"}) fs::remove(path.native() + ending);
  const std::string& driver = target.driver;
  // GDAL would otherwise build the spatial index in memory. The commit does the syncing.
  gdal.set("OGR_GPKG_ALLOW_THREADED_RTREE", "NO");
  gdal.set("OGR_GPKG_MAX_RAM_USAGE_RTREE", std::to_string(kVectorFileMemory / 4));
  gdal.set("OGR_SQLITE_SYNCHRONOUS", "OFF");

  dataset.reset(
      GDALCreate(GDALGetDriverByName(driver.c_str()), path.c_str(), 0, 0, 0, GDT_Unknown, nullptr));
  check(dataset != nullptr);

  // A GeoPackage treats a missing CRS as an unknown geographic one, so give it a Cartesian one.
  const std::unique_ptr<void, decltype(&OSRRelease)> plane(
      driver == "GPKG" ? OSRNewSpatialReference(R"(LOCAL_CS["Undefined Cartesian SRS"])") : nullptr,
      OSRRelease);
  CreationOptions options = target.options;
  // Without this option, GDAL puts integers in quotes.
  if (driver == "CSV") options.emplace("STRING_QUOTING", "IF_NEEDED");
  if (driver == "GeoJSON") options.emplace("DESCRIPTION", key + "=" + value);
  // This index is built in memory. Without it, though, GDAL 3.6 gives an empty file no header.
  if (driver == "FlatGeobuf") options.emplace("SPATIAL_INDEX", stays_empty ? "YES" : "NO");
  const OGRwkbGeometryType shape = target.geometry == Geometry::lines ? wkbLineString : wkbPoint;
  layer =
      GDALDatasetCreateLayer(dataset.get(), target.layer.c_str(),
                             placement.crs() != nullptr ? placement.crs() : plane.get(),
                             driver == "CSV" ? wkbNone : shape, to_list(as_pairs(options)).List());
  check(layer != nullptr);
  if (driver == "GPKG") GDALSetMetadataItem(layer, key.c_str(), value.c_str(), nullptr);
  for (const auto& [name, type] : fields_of(target.geometry)) {
    const std::unique_ptr<void, decltype(&OGR_Fld_Destroy)> field(OGR_Fld_Create(name, type),
                                                                  OGR_Fld_Destroy);
    check(OGR_L_CreateField(layer, field.get(), FALSE) == OGRERR_NONE);
  }
  feature.reset(OGR_F_Create(OGR_L_GetLayerDefn(layer)));
  if (driver != "CSV") {
    OGR_F_SetGeometryDirectly(feature.get(), OGR_G_CreateGeometry(shape));
    geometry = OGR_F_GetGeometryRef(feature.get());
  }
  if (driver == "GPKG") check(GDALDatasetStartTransaction(dataset.get(), FALSE) == 0);
}

VectorFile::VectorFile(VectorTarget target, const WorkFolder& folder, const std::string& key,
                       const std::string& value)
    : writer_(std::make_unique<Writer>(std::move(target), folder, key, value)) {}

VectorFile::~VectorFile() = default;

void VectorFile::add_point(int64_t column, int64_t row, double response) {
  Writer& out = *writer_;
  if (out.layer == nullptr) out.create(false);
  const auto [x, y] = out.place(static_cast<double>(column) + 0.5, static_cast<double>(row) + 0.5);
  OGRFeatureH feature = out.feature.get();
  OGR_F_SetFieldDouble(feature, 0, x);
  OGR_F_SetFieldDouble(feature, 1, y);
  OGR_F_SetFieldInteger64(feature, 2, column);
  OGR_F_SetFieldInteger64(feature, 3, row);
  OGR_F_SetFieldDouble(feature, 4, response);
  if (out.geometry != nullptr) OGR_G_SetPoint_2D(out.geometry, 0, x, y);
  out.write_feature();
}

void VectorFile::add_line(std::span<const std::array<double, 2>> vertices, int64_t pixels,
                          double strength) {
  Writer& out = *writer_;
  if (out.layer == nullptr) out.create(false);
  const auto count = static_cast<int>(vertices.size());
  OGR_G_SetPointCount(out.geometry, count);
  double length = 0;
  std::array<double, 2> before{};
  for (int i = 0; i < count; ++i) {
    const std::array<double, 2> place = out.place(vertices[i][0], vertices[i][1]);
    OGR_G_SetPoint_2D(out.geometry, i, place[0], place[1]);
    if (i > 0) length += out.placement.distance(before, place);
    before = place;
  }
  OGRFeatureH feature = out.feature.get();
  OGR_F_SetFieldDouble(feature, 0, length);
  OGR_F_SetFieldInteger64(feature, 1, pixels);
  OGR_F_SetFieldDouble(feature, 2, strength);
  out.write_feature();
}

void VectorFile::finish() {
  Writer& out = *writer_;
  if (out.layer == nullptr) out.create(true);
  const std::string& driver = out.target.driver;
  if (driver == "GPKG") out.check(GDALDatasetCommitTransaction(out.dataset.get()) == OGRERR_NONE);
  out.feature.reset();
  out.dataset.reset();
  out.check(true);
  fs::rename(out.working_path(), out.folder.result());
  if (driver == "CSV") out.describe_csv();
}

std::optional<std::string> read_vector_file_item(const std::string& path, const std::string& key) {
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
