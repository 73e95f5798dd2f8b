#include "io/products/product_names.h"

#include <strings.h>

#include <filesystem>
#include <regex>

namespace halotile {
namespace {

std::string file_name_in(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// Matches the identifier of a scene or a tile of Collection 1 or 2, or of an earlier scene.
const std::regex& landsat_identifier() {
  static const std::regex pattern(
      R"(^(L[COTEM]0[1-9]_(L[12][A-Z]{2}|CU|AK|HI)_\d{6}_\d{8}_\d{8}_\d\d(_(T1|T2|RT))?|L[COTEM][1-8]\d{13}[A-Z]{3}\d\d)[_.])");
  return pattern;
}

bool is_thermal_band(const std::string& name, const std::string& band) {
  if (!std::regex_search(name, landsat_identifier())) return false;
  if (name[1] == 'M' || band.starts_with("SR_")) return false;
  const bool is_recent =
      name[1] == 'C' || name[1] == 'O' || name.starts_with("LT08") || name.starts_with("LT09");
  return band.starts_with("ST_") ||
         (is_recent ? band.starts_with("B1") && band.size() == 3 : band.starts_with("B6"));
}

}  // namespace

std::optional<BandName> band_in(const std::string& path) {
  static const std::regex pattern(
      R"((|.*?[_.-])((S[RT]_)?((B|band)(\d\d?|8A)|TCI)(_VCID_\d)?(_[126]0m)?)\.(tiff?|jp2|img))",
      std::regex::icase);
  const std::string name = file_name_in(path);
  std::smatch parts;
  if (!std::regex_match(name, parts, pattern) || names_auxiliary_band(name)) return std::nullopt;
  return BandName{path.substr(0, path.size() - name.size()) + parts.str(1), parts.str(2),
                  is_thermal_band(name, parts.str(2))};
}

std::string mission_product_of(const std::string& path) {
  constexpr std::string_view kSafe = ".SAFE/";
  if (const size_t at = path.rfind(kSafe); at != std::string::npos)
    return path.substr(0, at + kSafe.size());
  const std::string name = file_name_in(path);
  std::smatch parts;
  if (!std::regex_search(name, parts, landsat_identifier())) return {};
  return path.substr(0, path.size() - name.size()) + parts.str(1);
}

bool is_mission_image(const std::string& path) {
  const std::filesystem::path file = path;
  if (names_auxiliary_band(path)) return false;
  // Users name what they derive from a Landsat scene after it.
  if (std::regex_search(file_name_in(path), landsat_identifier()))
    return strncasecmp(file.extension().c_str(), ".tif", 4) == 0 || file.extension() == ".img" ||
           file.extension() == ".vrt";
  // Sentinel-1 keeps its images in this folder.
  return band_in(path) ||
         (file.parent_path().filename() == "measurement" && file.extension() == ".tiff");
}

bool names_auxiliary_band(const std::string& path) {
  static const std::regex pattern(
      R"((^|[_.-])(B?QA(\d\d)?|qa|SCL|scl|MSK|[Ff]mask|udm2?|CLD|SNW|AOT|WVP|PVI|[SV][AZ]A|GM|)"
      R"(ST_(ATRAN|CDIST|[DTU]RAD|EMIS|EMSD)|SR_ATMOS_OPACITY|sr_aerosol)[_.-])");
  return std::regex_search(file_name_in(path), pattern);
}

bool has_zero_for_fill(const std::string& path) {
  static const std::regex sentinel(R"(^T\d\d[A-Z]{3}_\d{8}T\d{6}_)");
  const std::string name = file_name_in(path);
  return (name.starts_with('L') || name.starts_with('T')) && band_in(name) &&
         (std::regex_search(name, landsat_identifier()) || std::regex_search(name, sentinel));
}

bool marks_product_folder(const std::string& path) {
  const std::string name = file_name_in(path);
  return name == "manifest.safe" || name == "tileInfo.json";
}

}  // namespace halotile
