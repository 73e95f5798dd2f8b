// Converts pixel coordinates to map coordinates.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "io/metadata/description.h"

namespace halotile {

// Uses the geotransform if there is one, then the control points, then the RPCs at their own height
// offset. An image with none of them is placed as QGIS draws it: one map unit for each pixel,
// extending down from the origin.
class Placement {
 public:
  // Throws a JobError that begins with `label` if GDAL cannot use the georeferencing.
  Placement(const Description& description, const std::string& label);

  void* crs() const { return crs_.get(); }  // An OGRSpatialReferenceH, or null.

  // Returns the map coordinates of a position in the image, or NaNs if the transform fails there.
  // (0, 0) is the outer corner of the first pixel.
  std::array<double, 2> of(double column, double row) const;

  // Returns the distance between two nearby map coordinates: in metres on the map's plane or, for
  // longitude and latitude, on the ellipsoid. Without a CRS it is in the coordinates' own unit.
  double distance(const std::array<double, 2>& from, const std::array<double, 2>& to) const;

 private:
  struct Ellipsoid {
    double radius;  // At the equator, in metres.
    double squared_eccentricity;
  };

  void use_transformer(const Description& description, const std::string& label);

  double unit_ = 1;  // Of the coordinates, in metres, or in radians if there is an ellipsoid.
  std::optional<Ellipsoid> ellipsoid_;
  std::array<double, 6> geotransform_;
  std::shared_ptr<void> transformer_;
  std::shared_ptr<void> crs_;
};

}  // namespace halotile
