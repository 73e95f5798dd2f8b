// An image's metadata: its georeferencing, the meaning of its bands, and its camera tags.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/linear_response.h"
#include "core/rect.h"
#include "io/colour/profiles.h"
#include "io/metadata/classes.h"
#include "io/metadata/exif.h"
#include "io/metadata/photo_tags.h"

namespace halotile {

class StackLayout;

// GDAL's lines of "KEY=VALUE", by domain. The default domain is "".
using Metadata = std::map<std::string, std::vector<std::string>>;

struct BandDescription {
  int colour = 0;  // A GDALColorInterp.
  std::string name;
  std::string unit;
  std::optional<double> scale;
  std::optional<double> offset;
  Metadata metadata;
  std::shared_ptr<const Classes> classes;
};

struct ControlPoint {
  std::string id;
  std::string info;
  double column = 0;
  double row = 0;
  std::array<double, 3> place{};
};

struct Description {
  std::optional<std::array<double, 6>> geotransform;
  std::shared_ptr<void> crs;  // An OGRSpatialReferenceH, as is `control_crs`.
  std::shared_ptr<void> control_crs;
  std::vector<ControlPoint> control_points;
  Metadata metadata;
  Exif exif;
  PhotoExtras extras;
  std::shared_ptr<const StackLayout> layout;  // OME's or ImageJ's, of a file with one plane.
  ColourSpace space = ColourSpace::plain;
  bool zero_is_white = false;
  std::vector<BandDescription> bands;  // One entry for each plane, including alpha.

  bool georeferenced() const;
  std::string crs_name() const;  // Empty if there is no coordinate system.
  bool is_rgb() const;
  bool has_classes() const;
  bool has_colour_profile() const { return metadata.contains("COLOR_PROFILE"); }
  // Drops everything that says which colours the values are.
  void forget_colour();

  // These get and set the ICC profile and the XMP packet. "" means none.
  std::string profile() const;
  void set_profile(const std::string& bytes);
  std::string xmp() const;
  void set_xmp(const std::string& packet);

  // These update the georeferencing for a crop to `window`, and for pixels `factor` times as large.
  void crop(const Rect& window);
  void scale_pixels(double factor);

  // Adapts the description to a derived quantity, such as a gradient. The georeferencing is kept.
  // If there is a `response`, new band i derives its scale and offset from band `planes[i]`.
  void derive(const std::vector<int>& planes, const std::optional<LinearResponse>& response);

  // Returns the horizontal and vertical resolution in pixels per inch. It is stored in the
  // metadata, in the items that GDAL uses for a TIFF.
  std::optional<std::array<double, 2>> resolution() const;

  // These get and set an item of the default domain. An empty value means that the item is absent.
  std::vector<std::pair<std::string, std::string>> items() const;
  std::string item(const std::string& key) const;
  void set_item(const std::string& key, const std::string& value);
};

// Adds bands to the description: grey or RGB, and then alpha.
void describe_bands(bool grey, bool alpha, Description& description);

// These read and write the description of a GDALDatasetH. Reading omits items that go stale when
// the pixels change, such as statistics.
Description read_description(void* dataset);
void write_description(const Description& description, void* dataset);

// Writes only the non-default metadata domains, which GDAL omits when it copies between formats.
void write_other_domains(const Description& description, void* dataset);

}  // namespace halotile
