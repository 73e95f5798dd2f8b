#include "io/metadata/placement.h"

#include <fmt/format.h>
#include <gdal_alg.h>
#include <ogr_srs_api.h>

#include <cmath>
#include <numbers>

#include "io/gdal/gdal.h"

namespace halotile {
namespace {

void* by_control_points(const std::vector<ControlPoint>& points) {
  std::string none;
  std::vector<GDAL_GCP> list;
  list.reserve(points.size());
  for (const ControlPoint& point : points) {
    list.push_back({none.data(), none.data(), point.column, point.row, point.place[0],
                    point.place[1], point.place[2]});
  }
  return GDALCreateGCPTransformer(static_cast<int>(list.size()), list.data(), 0, FALSE);
}

void* by_rpcs(const std::vector<std::string>& lines) {
  GDALRPCInfoV2 model{};
  if (GDALExtractRPCInfoV2(to_list(lines).List(), &model) == FALSE) return nullptr;
  CPLStringList options = to_list({fmt::format("RPC_HEIGHT={}", model.dfHEIGHT_OFF)});
  return GDALCreateRPCTransformerV2(&model, FALSE, 0.01, options.List());
}

std::shared_ptr<void> longitude_and_latitude() {
  std::shared_ptr<void> crs(OSRNewSpatialReference(SRS_WKT_WGS84_LAT_LONG), OSRRelease);
  OSRSetAxisMappingStrategy(crs.get(), OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

}  // namespace

Placement::Placement(const Description& description, const std::string& label)
    : geotransform_(description.geotransform.value_or(std::array<double, 6>{0, 1, 0, 0, 0, -1})) {
  if (description.geotransform) crs_ = description.crs;
  if (!description.geotransform && description.georeferenced()) use_transformer(description, label);
  if (!crs_) return;
  if (OSRIsGeographic(crs()) == FALSE) {
    unit_ = OSRGetLinearUnits(crs(), nullptr);
    return;
  }
  unit_ = OSRGetAngularUnits(crs(), nullptr);
  const double radius = OSRGetSemiMajor(crs(), nullptr);
  ellipsoid_ = {radius, 1 - std::pow(OSRGetSemiMinor(crs(), nullptr) / radius, 2)};
}

void Placement::use_transformer(const Description& description, const std::string& label) {
  const GdalScope gdal;
  const bool has_points = !description.control_points.empty();
  void* transformer = has_points ? by_control_points(description.control_points)
                                 : by_rpcs(description.metadata.at("RPC"));
  gdal.check(label + (has_points ? ": its control points" : ": its RPCs") + " place no pixel",
             transformer != nullptr);
  transformer_.reset(transformer, GDALDestroyTransformer);
  crs_ = has_points ? description.control_crs : longitude_and_latitude();
}

std::array<double, 2> Placement::of(double column, double row) const {
  if (!transformer_) {
    const auto& to_map = geotransform_;
    return {to_map[0] + column * to_map[1] + row * to_map[2],
            to_map[3] + column * to_map[4] + row * to_map[5]};
  }
  double height = 0;
  int placed = FALSE;
  GDALUseTransformer(transformer_.get(), FALSE, 1, &column, &row, &height, &placed);
  if (placed == FALSE) return {NAN, NAN};
  return {column, row};
}

double Placement::distance(const std::array<double, 2>& from,
                           const std::array<double, 2>& to) const {
  const double east = (to[0] - from[0]) * unit_;
  const double north = (to[1] - from[1]) * unit_;
  if (!ellipsoid_) return std::hypot(east, north);
  const auto [radius, squared_eccentricity] = *ellipsoid_;
  const double latitude = (from[1] + to[1]) / 2 * unit_;
  const double shrink = 1 - squared_eccentricity * std::pow(std::sin(latitude), 2);
  return radius / std::sqrt(shrink) *
         std::hypot(std::remainder(east, 2 * std::numbers::pi) * std::cos(latitude),
                    north * (1 - squared_eccentricity) / shrink);
}

}  // namespace halotile
