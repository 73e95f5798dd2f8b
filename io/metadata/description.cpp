#include "io/metadata/description.h"

#include <cpl_conv.h>
#include <fmt/format.h>
#include <ogr_srs_api.h>

#include <algorithm>
#include <cmath>

#include "core/credentials.h"
#include "io/formats/format.h"
#include "io/gdal/gdal.h"
#include "io/metadata/photo_description.h"
#include "io/tiff/tiff_file.h"

namespace halotile {
namespace {

constexpr const char* kProfileDomain = "COLOR_PROFILE";
constexpr const char* kProfileItem = "SOURCE_ICC_PROFILE";
constexpr const char* kXmpDomain = "xml:XMP";

// Returns whether a metadata domain describes how the input was stored, rather than what it shows.
bool is_structural(const std::string& domain) {
  constexpr std::array kDomains = {
      "IMAGE_STRUCTURE", "SUBDATASETS",         "DERIVED_SUBDATASETS", "TIFF",
      "xml:VRT",         "vrt_sources",         "LocationInfo",        "JPEG2000",
      "_temporary_",     "ProxyOverviewRequest"};
  return std::ranges::find(kDomains, domain) != kDomains.end();
}

bool is_stale(const std::string& line) {
  constexpr std::array kKeys = {
      "STATISTICS_",         "TIFFTAG_MINSAMPLEVALUE", "TIFFTAG_MAXSAMPLEVALUE", "NODATA_VALUES=",
      "OVR_RESAMPLING_ALG=", "HALOTILE_JOB=",          "NC_GLOBAL#HALOTILE_JOB="};
  return std::ranges::any_of(kKeys, [&](const char* key) { return line.starts_with(key); });
}

// Returns whether `line` is an ENVI header field that GDAL's ENVI writer generates itself.
bool is_envi_layout(const std::string& line) {
  constexpr std::array kKeys = {"samples",
                                "lines",
                                "bands",
                                "header_offset",
                                "file_type",
                                "data_type",
                                "interleave",
                                "byte_order",
                                "file_compression",
                                "map_info",
                                "projection_info",
                                "coordinate_system_string",
                                "band_names",
                                "data_ignore_value",
                                "data_gain_values",
                                "data_offset_values",
                                "default_bands",
                                "description",
                                "rpc_info",
                                "geo_points",
                                "classes",
                                "class_lookup",
                                "class_names",
                                "major_frame_offsets"};
  return std::ranges::count(kKeys, line.substr(0, line.find('='))) > 0;
}

std::vector<std::string> domains_of(GDALMajorObjectH object) {
  const CPLStringList domains(GDALGetMetadataDomainList(object));
  return to_strings(domains.List());
}

Metadata read_metadata(GDALMajorObjectH object, std::vector<std::string> domains) {
  domains.emplace_back("");
  Metadata metadata;
  for (const std::string& domain : domains) {
    if (is_structural(domain)) continue;
    std::vector<std::string> lines = to_strings(GDALGetMetadata(object, domain.c_str()));
    std::erase_if(lines, is_stale);
    if (domain == "ENVI") std::erase_if(lines, is_envi_layout);
    if (!lines.empty()) metadata[domain] = std::move(lines);
  }
  return metadata;
}

void write_domain(GDALMajorObjectH object, const std::string& domain,
                  const std::vector<std::string>& lines) {
  CPLStringList list = to_list(lines);
  GDALSetMetadata(object, list.List(), domain.c_str());
}

std::shared_ptr<void> copy_of(OGRSpatialReferenceH crs) {
  if (crs == nullptr) return nullptr;
  return {OSRClone(crs), OSRRelease};
}

BandDescription read_band(GDALRasterBandH band) {
  BandDescription description{.colour = GDALGetRasterColorInterpretation(band),
                              .name = GDALGetDescription(band),
                              .unit = GDALGetRasterUnitType(band),
                              .metadata = read_metadata(band, domains_of(band)),
                              .classes = Classes::of(band)};
  int present = 0;
  const double scale = GDALGetRasterScale(band, &present);
  if (present != 0) description.scale = scale;
  const double offset = GDALGetRasterOffset(band, &present);
  if (present != 0) description.offset = offset;
  return description;
}

void write_band(const BandDescription& description, GDALRasterBandH band) {
  const auto colour = static_cast<GDALColorInterp>(description.colour);
  const GDALColorInterp present = GDALGetRasterColorInterpretation(band);
  // GDAL reports min-is-white as a palette.
  if (colour != present && present != GCI_PaletteIndex) {
    GDALSetRasterColorInterpretation(band, colour);
  }
  if (!description.name.empty()) GDALSetDescription(band, description.name.c_str());
  if (!description.unit.empty()) GDALSetRasterUnitType(band, description.unit.c_str());
  if (description.scale) GDALSetRasterScale(band, *description.scale);
  if (description.offset) GDALSetRasterOffset(band, *description.offset);
  for (const auto& [domain, lines] : description.metadata) write_domain(band, domain, lines);
  if (description.classes) description.classes->write(band);
}

void read_photo_tags(GDALDatasetH dataset, const TiffFile* tiff, Description& description) {
  if (tiff != nullptr) {
    const VsiFile file(tiff->name());
    take_tiff_tags(reader_of(file), tiff->directory_offset(), description);
  } else if (const auto read_tags = format_of(driver_of(dataset)).reading.read_tags) {
    take_photo_tags(read_tags(GDALGetDescription(dataset)), description);
  }
}

// Replaces an item's numeric value v by v * factor + shift, if the item exists.
void adjust(Metadata& metadata, const char* domain, const char* key, double factor, double shift) {
  const auto lines = metadata.find(domain);
  if (lines == metadata.end()) return;
  const std::string prefix = std::string(key) + "=";
  for (std::string& line : lines->second) {
    if (!line.starts_with(prefix)) continue;
    line = fmt::format("{}{}", prefix, CPLAtof(line.c_str() + prefix.size()) * factor + shift);
  }
}

}  // namespace

bool Description::georeferenced() const {
  return geotransform || !control_points.empty() || metadata.contains("RPC");
}

std::string Description::crs_name() const {
  const char* name = crs ? OSRGetName(crs.get()) : nullptr;
  return name != nullptr ? name : "";
}

bool Description::is_rgb() const {
  return bands.size() >= 3 && bands[0].colour == GCI_RedBand && bands[1].colour == GCI_GreenBand &&
         bands[2].colour == GCI_BlueBand;
}

bool Description::has_classes() const {
  return std::ranges::any_of(bands, [](const BandDescription& band) { return bool(band.classes); });
}

void Description::forget_colour() {
  set_profile("");
  space = ColourSpace::plain;
  extras.png_colour.clear();
  extras.is_hdr = false;
}

std::string Description::profile() const {
  if (!has_colour_profile()) return {};
  std::string bytes = to_list(metadata.at(kProfileDomain)).FetchNameValueDef(kProfileItem, "");
  bytes.resize(CPLBase64DecodeInPlace(reinterpret_cast<GByte*>(bytes.data())));
  return bytes;
}

void Description::set_profile(const std::string& bytes) {
  metadata.erase(kProfileDomain);
  if (bytes.empty()) return;
  const std::unique_ptr<char, decltype(&VSIFree)> text(
      CPLBase64Encode(static_cast<int>(bytes.size()), reinterpret_cast<const GByte*>(bytes.data())),
      VSIFree);
  metadata[kProfileDomain] = {fmt::format("{}={}", kProfileItem, text.get())};
}

std::string Description::xmp() const {
  return metadata.contains(kXmpDomain) ? metadata.at(kXmpDomain)[0] : "";
}

void Description::set_xmp(const std::string& packet) {
  metadata.erase(kXmpDomain);
  // Some writers end the packet with zeros.
  const std::string text = packet.substr(0, packet.find('\0'));
  if (!text.empty()) metadata[kXmpDomain] = {text};
}

void Description::crop(const Rect& window) {
  const auto x = static_cast<double>(window.x);
  const auto y = static_cast<double>(window.y);
  if (geotransform) {
    auto& to_map = *geotransform;
    to_map[0] += x * to_map[1] + y * to_map[2];
    to_map[3] += x * to_map[4] + y * to_map[5];
  }
  for (ControlPoint& point : control_points) {
    point.column -= x;
    point.row -= y;
  }
  adjust(metadata, "RPC", "SAMP_OFF", 1, -x);
  adjust(metadata, "RPC", "LINE_OFF", 1, -y);
  adjust(metadata, "GEOLOCATION", "PIXEL_OFFSET", 1, -x);
  adjust(metadata, "GEOLOCATION", "LINE_OFFSET", 1, -y);
  exif.set_size(window.size());
  extras.photoshop.clear();  // Its paths and guides are placed in the whole picture.
}

void Description::scale_pixels(double factor) {
  if (geotransform) {
    for (const int term : {1, 2, 4, 5}) geotransform->at(term) *= factor;
  }
  for (ControlPoint& point : control_points) {
    point.column /= factor;
    point.row /= factor;
  }
  // RPCs count from the centre of the first pixel.
  for (const char* key : {"SAMP_OFF", "LINE_OFF"}) {
    adjust(metadata, "RPC", key, 1 / factor, 0.5 / factor - 0.5);
  }
  for (const char* key : {"SAMP_SCALE", "LINE_SCALE"}) adjust(metadata, "RPC", key, 1 / factor, 0);
  for (const char* key : {"PIXEL_OFFSET", "LINE_OFFSET", "PIXEL_STEP", "LINE_STEP"}) {
    adjust(metadata, "GEOLOCATION", key, 1 / factor, 0);
  }
}

void Description::derive(const std::vector<int>& planes,
                         const std::optional<LinearResponse>& response) {
  std::vector<BandDescription> derived(planes.size());
  for (size_t i = 0; response && i < planes.size(); ++i) {
    const BandDescription& band = bands.at(planes[i]);
    if (band.scale) derived[i].scale = response->is_magnitude ? std::abs(*band.scale) : *band.scale;
    if (band.offset) derived[i].offset = *band.offset * response->gain;
    if (response->keeps_unit()) derived[i].unit = band.unit;
  }
  bands = std::move(derived);
  bands[0].colour = GCI_GrayIndex;
  forget_colour();
  metadata.erase("ENVI");
  zero_is_white = false;
}

std::optional<std::array<double, 2>> Description::resolution() const {
  if (!metadata.contains("")) return std::nullopt;
  const CPLStringList items = to_list(metadata.at(""));
  const auto number = [&](const char* key) { return CPLAtof(items.FetchNameValueDef(key, "0")); };
  const double unit = CPLAtof(items.FetchNameValueDef("TIFFTAG_RESOLUTIONUNIT", "2"));
  const double factor = unit == 3 ? 2.54 : (unit == 2 ? 1 : 0);  // Centimetres, inches or none.
  const std::array both = {factor * number("TIFFTAG_XRESOLUTION"),
                           factor * number("TIFFTAG_YRESOLUTION")};
  const auto usable = [](double value) { return value >= 1 && value <= UINT16_MAX; };
  return std::ranges::all_of(both, usable) ? std::optional(both) : std::nullopt;
}

std::vector<std::pair<std::string, std::string>> Description::items() const {
  std::vector<std::pair<std::string, std::string>> all;
  if (!metadata.contains("")) return all;
  for (const std::string& line : metadata.at("")) {
    const size_t equals = line.find('=');
    if (equals != std::string::npos)
      all.emplace_back(line.substr(0, equals), line.substr(equals + 1));
  }
  return all;
}

std::string Description::item(const std::string& key) const {
  if (!metadata.contains("")) return {};
  for (const std::string& line : metadata.at("")) {
    if (line.starts_with(key + '=')) return line.substr(key.size() + 1);
  }
  return {};
}

void Description::set_item(const std::string& key, const std::string& value) {
  std::vector<std::string>& lines = metadata[""];
  std::erase_if(lines, [&](const std::string& line) { return line.starts_with(key + '='); });
  if (!value.empty()) lines.push_back(key + '=' + value);
}

void describe_bands(bool grey, bool alpha, Description& description) {
  for (const int colour :
       grey ? std::vector{GCI_GrayIndex} : std::vector{GCI_RedBand, GCI_GreenBand, GCI_BlueBand}) {
    description.bands.push_back({.colour = colour});
  }
  if (alpha) description.bands.push_back({.colour = GCI_AlphaBand});
}

Description read_description(GDALDatasetH dataset) {
  Description description;
  std::array<double, 6> geotransform{};
  if (GDALGetGeoTransform(dataset, geotransform.data()) == CE_None) {
    description.geotransform = geotransform;
  }
  description.crs = copy_of(GDALGetSpatialRef(dataset));
  description.control_crs = copy_of(GDALGetGCPSpatialRef(dataset));
  for (const GDAL_GCP& point : std::span(GDALGetGCPs(dataset), GDALGetGCPCount(dataset))) {
    description.control_points.push_back({point.pszId != nullptr ? point.pszId : "",
                                          point.pszInfo != nullptr ? point.pszInfo : "",
                                          point.dfGCPPixel,
                                          point.dfGCPLine,
                                          {point.dfGCPX, point.dfGCPY, point.dfGCPZ}});
  }

  // GDAL 3.6 allocates gigabytes for a transfer function when asked for the colour profile of a
  // TIFF that has chromaticities and more than 16 bits. Listing the domains triggers that too.
  const auto tiff = format_of(driver_of(dataset)).reading.is_tiff
                        ? TiffFile::behind(GDALGetRasterBand(dataset, 1))
                        : nullptr;
  const bool dangerous = tiff && tiff->layout().bits > 16 && tiff->layout().has_chromaticities;
  description.metadata = read_metadata(
      dataset, dangerous ? std::vector<std::string>{"RPC", "IMD", "EXIF", "xml:XMP", "GEOLOCATION"}
                         : domains_of(dataset));
  read_photo_tags(dataset, tiff.get(), description);
  // These lines name the files that hold the coordinates, which may be the input itself.
  if (description.metadata.contains("GEOLOCATION")) {
    for (std::string& line : description.metadata["GEOLOCATION"]) line = without_credentials(line);
  }

  for (int band = 1; band <= GDALGetRasterCount(dataset); ++band) {
    description.bands.push_back(read_band(GDALGetRasterBand(dataset, band)));
  }
  return description;
}

void write_description(const Description& description, GDALDatasetH dataset) {
  if (description.metadata.contains("")) write_domain(dataset, "", description.metadata.at(""));
  write_other_domains(description, dataset);

  if (description.geotransform) {
    std::array<double, 6> geotransform = *description.geotransform;
    GDALSetGeoTransform(dataset, geotransform.data());
  } else if (!description.control_points.empty()) {
    std::vector<ControlPoint> owned = description.control_points;
    std::vector<GDAL_GCP> points;
    points.reserve(owned.size());
    for (ControlPoint& point : owned) {
      points.push_back({point.id.data(), point.info.data(), point.column, point.row, point.place[0],
                        point.place[1], point.place[2]});
    }
    GDALSetGCPs2(dataset, static_cast<int>(points.size()), points.data(),
                 description.control_crs.get());
  }
  if (description.crs && GDALGetGCPCount(dataset) == 0) {
    GDALSetSpatialRef(dataset, description.crs.get());
  }
  for (size_t i = 0; i < description.bands.size(); ++i) {
    write_band(description.bands[i], GDALGetRasterBand(dataset, static_cast<int>(i) + 1));
  }
}

void write_other_domains(const Description& description, GDALDatasetH dataset) {
  for (const auto& [domain, lines] : description.metadata) {
    if (!domain.empty()) write_domain(dataset, domain, lines);
  }
}

}  // namespace halotile
