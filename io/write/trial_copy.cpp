#include "io/write/trial_copy.h"

#include <cpl_vsi.h>
#include <gdal_utils.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "io/tiff/tiff_writer.h"
#include "io/write/output_format.h"

namespace halotile {
namespace {

constexpr int kSide = 64;
constexpr int kHiddenColumns = 16;
constexpr const char* kWayOut = "write a plain .tif, or change --co, --type or --bands";

// A temporary folder for a trial copy. It is in memory if the driver can write there.
class TrialFolder {
 public:
  explicit TrialFolder(GDALDriverH driver) {
    static std::atomic<int> count = 0;
    const bool in_memory = item_of(driver, GDAL_DCAP_VIRTUALIO) == "YES" &&
                           !format_of(GDALGetDriverShortName(driver)).writing.needs_real_file;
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

using Pixels = std::vector<double>;

bool transfer(GDALRasterBandH band, GDALRWFlag way, Pixels& pixels) {
  pixels.resize(size_t{kSide} * kSide);
  return GDALRasterIO(band, way, 0, 0, kSide, kSide, pixels.data(), kSide, kSide, GDT_Float64, 0,
                      0) == CE_None;
}

bool is_hidden(size_t pixel, const Encoding& encoding) {
  const bool can_hide =
      encoding.nodata[0] || encoding.alpha || encoding.masks > 0 || is_float(encoding.type);
  return can_hide && !encoding.untagged && pixel % kSide < kHiddenColumns;
}

// Writes the test pattern: a vertical ramp in the first band, with the first columns marked
// invalid.
void write_pattern(const std::string& path, const Encoding& encoding) {
  const Dataset staging(
      GDALOpenEx(path.c_str(), GDAL_OF_RASTER | GDAL_OF_UPDATE, nullptr, nullptr, nullptr));
  const auto write = [&](GDALRasterBandH band, PixelValue hidden, const auto& shown) {
    Pixels pixels(size_t{kSide} * kSide);
    for (size_t i = 0; i < pixels.size(); ++i) {
      pixels[i] = static_cast<double>(is_hidden(i, encoding) ? hidden : shown(i / kSide));
    }
    transfer(band, GF_Write, pixels);
  };
  const size_t levels = encoding.bits > 0 && encoding.bits < 7 ? 1 : kSide;
  GDALRasterBandH first = GDALGetRasterBand(staging.get(), encoding.plane_of(0) + 1);
  write(first, encoding.fill(0), [&](size_t row) -> PixelValue {
    const auto value = static_cast<PixelValue>(1 + row % levels);
    return value == encoding.nodata[0] ? value - 1 : value;
  });
  if (encoding.masks > 0) write(GDALGetMaskBand(first), 0, [](size_t) { return 255; });
  if (!encoding.alpha) return;
  write(GDALGetRasterBand(staging.get(), *encoding.alpha + 1), 0,
        [&](size_t) { return encoding.opaque; });
}

void check_bands(const Target& target, const CreationOptions& options, GDALDatasetH copy,
                 const std::string& pixels) {
  const Encoding& encoding = target.blocks.encoding;
  const std::optional<PixelType> type = type_of(GDALGetRasterBand(copy, 1));
  const auto holds = [&](PixelValue value) { return type && as_stored(*type, value) == value; };
  const bool holds_values =
      target.unscaled_type
          ? type == target.unscaled_type
          : type == encoding.type ||
                (!is_float(encoding.type) && holds(nearest_value(encoding.type, 0x1p70L)) &&
                 holds(nearest_value(encoding.type, -0x1p70L)));
  // A COG of JPEG tiles turns alpha into a mask.
  const int planes = GDALGetRasterCount(copy);
  const bool masked = GDALGetMaskFlags(GDALGetRasterBand(copy, 1)) == GMF_PER_DATASET;
  if (planes < (masked ? encoding.bands() : encoding.planes()) || !holds_values) {
    refuse_format(target, "cannot hold " + pixels, kWayOut);
  }
  for (int plane = 0; plane < std::min(planes, encoding.planes()); ++plane) {
    if (encoding.alpha != plane && !options.contains("ALPHA") &&
        GDALGetRasterColorInterpretation(GDALGetRasterBand(copy, plane + 1)) == GCI_AlphaBand) {
      refuse_format(target, fmt::format("would turn band {} into alpha", plane + 1), kWayOut);
    }
  }
}

bool is_near(double a, double b) { return std::abs(a - b) <= 1e-6 * (std::abs(a) + std::abs(b)); }

bool has_lost_place(GDALDatasetH source, GDALDatasetH copy) {
  std::array<double, 6> before{};
  std::array<double, 6> after{};
  if (GDALGetGeoTransform(source, before.data()) != CE_None) return false;
  return GDALGetGeoTransform(copy, after.data()) != CE_None ||
         !std::ranges::equal(before, after, is_near) ||
         (GDALGetSpatialRef(source) != nullptr && GDALGetSpatialRef(copy) == nullptr);
}

// Compares the trial copy with its source, and returns what was lost. The user's options may round
// values, so the format is refused only if the pattern is no longer recognisable.
CopyLosses compare_copy(const Target& target, const CreationOptions& options, GDALDatasetH source,
                        GDALDatasetH copy) {
  const Encoding& encoding = target.blocks.encoding;
  const int number = encoding.plane_of(0) + 1;
  GDALRasterBandH before = GDALGetRasterBand(source, number);
  GDALRasterBandH after = GDALGetRasterBand(copy, std::min(number, GDALGetRasterCount(copy)));
  const double scale = GDALGetRasterScale(before, nullptr);
  CopyLosses losses{
      .scale = !is_near(scale, GDALGetRasterScale(after, nullptr)) ||
               !is_near(GDALGetRasterOffset(before, nullptr), GDALGetRasterOffset(after, nullptr)),
      .place = has_lost_place(source, copy)};
  Pixels expected;
  Pixels found;
  Pixels mask;
  if (!transfer(before, GF_Read, expected) || !transfer(after, GF_Read, found) ||
      !transfer(GDALGetMaskBand(after), GF_Read, mask)) {
    refuse_format(target, "cannot read back what it writes this way", kWayOut);
  }
  // Some formats store rows from the bottom up, and turn the geotransform with them.
  const auto differs = [&](size_t i, size_t flipped) {
    return !(std::abs(found[i] - expected[flipped]) <=
             std::abs(expected.back() - expected[kSide - 1]) / 4 + 0.25);
  };
  std::array<bool, 2> garbled{};
  for (size_t i = 0; i < found.size(); ++i) {
    const bool hidden = is_hidden(i, encoding);
    if (hidden && mask[i] != 0 && !std::isnan(found[i])) losses.validity = true;
    if (hidden) continue;
    garbled[0] |= differs(i, i);
    garbled[1] |= differs(i, (kSide - 1 - i / kSide) * kSide + i % kSide);
  }
  if (garbled[0] && garbled[1] && !is_lossy(target.driver, options)) {
    refuse_format(target, "would change the values if written this way", kWayOut);
  }
  // GDAL uses alpha as the mask only in some band layouts, but an alpha band still marks validity
  // for any reader.
  const bool has_alpha = encoding.alpha && *encoding.alpha < GDALGetRasterCount(copy) &&
                         GDALGetRasterColorInterpretation(
                             GDALGetRasterBand(copy, *encoding.alpha + 1)) == GCI_AlphaBand;
  losses.validity = losses.validity && !has_alpha;
  return losses;
}

}  // namespace

CopySource::CopySource(const std::string& staging, const Target& target)
    : staging_(open_dataset(staging)) {
  if (!target.unscaled_type) return;
  const GdalScope gdal;
  CPLStringList words = to_list(
      {"-of", "VRT", "-unscale", "-ot", GDALGetDataTypeName(gdal_type(*target.unscaled_type))});
  const std::unique_ptr<GDALTranslateOptions, decltype(&GDALTranslateOptionsFree)> settings(
      GDALTranslateOptionsNew(words.List(), nullptr), GDALTranslateOptionsFree);
  unscaled_.reset(GDALTranslate("", staging_.get(), settings.get(), nullptr));
  gdal.check(target.path.string() + ": cannot be written", unscaled_ != nullptr);
}

void refuse_format(const Target& target, const std::string& fault, const char* way_out) {
  throw UsageError("{}: {} {}; {}", target.path.string(), target.driver, fault, way_out);
}

CopyLosses try_copy(const Target& target, const CreationOptions& options) {
  const GdalScope gdal;
  const Encoding& encoding = target.blocks.encoding;
  GDALDriverH driver = GDALGetDriverByName(target.driver.c_str());
  const TrialFolder folder(driver);
  CreationOptions small = target.tiff.creation;
  small["TILED"] = "NO";
  small.erase("BLOCKXSIZE");
  create_empty_tiff(folder / "staging.tif", {kSide, kSide}, encoding, target.description, small,
                    target.path);
  write_pattern(folder / "staging.tif", encoding);
  const CopySource source(folder / "staging.tif", target);
  const std::string trial = folder / ("trial" + target.path.extension().string());
  CPLStringList list = to_list(as_pairs(options));
  const bool made = Dataset(GDALCreateCopy(driver, trial.c_str(), source.get(), FALSE, list.List(),
                                           nullptr, nullptr)) != nullptr;
  const std::string pixels =
      fmt::format("{} of {}", counted(encoding.planes(), "band"), name_of(encoding.type));
  if (!made || gdal.failed()) {
    std::string reason = gdal.reason();
    if (const size_t at = reason.find(trial); at != std::string::npos) {
      reason.replace(at, trial.size(), target.path.filename());
    }
    refuse_format(target, fmt::format("cannot write {} this way ({})", pixels, reason), kWayOut);
  }
  Dataset copy = try_to_open(trial);
  if (copy && GDALGetRasterCount(copy.get()) > 0) {
    check_bands(target, options, copy.get(), pixels);
  } else if (copy) {  // Each band has become an image of its own.
    const std::string key = fmt::format("SUBDATASET_{}_NAME", encoding.plane_of(0) + 1);
    copy = try_to_open(
        CSLFetchNameValueDef(GDALGetMetadata(copy.get(), "SUBDATASETS"), key.c_str(), ""));
  }
  // Some formats are only written, and some put the image on a grid of their own.
  if (!copy || GDALGetRasterCount(copy.get()) == 0 ||
      size_of_dataset(copy.get()) != Size{kSide, kSide}) {
    return {};
  }
  return compare_copy(target, options, source.get(), copy.get());
}

}  // namespace halotile
