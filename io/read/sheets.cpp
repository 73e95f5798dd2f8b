#include "io/read/sheets.h"

#include <fmt/ranges.h>
#include <ogr_srs_api.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"
#include "io/gdal/memory_vrt.h"

namespace halotile {
namespace {

constexpr double kTolerance = 0.01;  // Pixels.

// Returns the start of a band's VRT element, with everything that gives its values their meaning:
// type, colour interpretation, scale, offset, depth, nodata and palette.
std::string element_for(GDALRasterBandH band) {
  const int colour = GDALGetRasterColorInterpretation(band);
  std::string xml =
      fmt::format(R"(<VRTRasterBand dataType="{}"><ColorInterp>{}</ColorInterp><Scale>{}</Scale>)"
                  R"(<Offset>{}</Offset><Metadata domain="IMAGE_STRUCTURE">)",
                  GDALGetDataTypeName(GDALGetRasterDataType(band)),
                  GDALGetColorInterpretationName(colour == GCI_Undefined ? GCI_GrayIndex
                                                                         : GDALColorInterp(colour)),
                  GDALGetRasterScale(band, nullptr), GDALGetRasterOffset(band, nullptr));
  for (const char* key : {"NBITS", "PIXELTYPE"}) {
    const std::string value = item_of(band, key, "IMAGE_STRUCTURE");
    if (!value.empty()) xml += fmt::format(R"(<MDI key="{}">{}</MDI>)", key, for_xml(value));
  }
  xml += "</Metadata>";
  if (const auto nodata = nodata_of(band)) {
    xml += fmt::format("<NoDataValue>{:.21g}</NoDataValue>", *nodata);
  }
  if (GDALColorTableH table = GDALGetRasterColorTable(band)) {
    xml += "<ColorTable>";
    for (int i = 0; i < GDALGetColorEntryCount(table); ++i) {
      const GDALColorEntry& entry = *GDALGetColorEntry(table, i);
      xml += fmt::format(R"(<Entry c1="{}" c2="{}" c3="{}" c4="{}"/>)", entry.c1, entry.c2,
                         entry.c3, entry.c4);
    }
    xml += "</ColorTable>";
  }
  return xml;
}

bool is_same_crs(const std::shared_ptr<void>& a, const std::shared_ptr<void>& b) {
  return a == b || (a && b && OSRIsSame(a.get(), b.get()) != 0);
}

// Converts a position in the pixels of `sheet` to the pixel coordinates of `model`.
std::array<double, 2> in_pixels_of(const Sheet& model, const Sheet& sheet, int64_t x, int64_t y) {
  const auto& own = sheet.geotransform;
  const auto& to = model.geotransform;
  const auto along = [&](int first) {
    return own.at(first) - to.at(first) + static_cast<double>(x) * own.at(first + 1) +
           static_cast<double>(y) * own.at(first + 2);
  };
  const double area = to[1] * to[5] - to[2] * to[4];
  return {(along(0) * to[5] - along(3) * to[2]) / area,
          (along(3) * to[1] - along(0) * to[4]) / area};
}

// Returns the reason why `sheet` cannot share a mosaic with `model`, or "" if it can.
std::string misfit(const Sheet& sheet, const Sheet& model) {
  if (!is_same_crs(sheet.crs, model.crs)) return "has another CRS than";
  const auto [x, y] = in_pixels_of(model, sheet, 0, 0);
  const auto [width, height] = sheet.place.size();
  for (const auto& [column, row] : {std::pair<int64_t, int64_t>{width, 0}, {0, height}}) {
    const auto [far_x, far_y] = in_pixels_of(model, sheet, column, row);
    if (!(std::hypot(far_x - x - static_cast<double>(column),
                     far_y - y - static_cast<double>(row)) < kTolerance)) {
      return "has pixels of another size or direction than";
    }
  }
  const double off = std::hypot(x - std::round(x), y - std::round(y));
  if (off > kTolerance) return fmt::format("lies {:.2f} pixels off the grid of", off);
  if (std::max(std::abs(x), std::abs(y)) > kMaxSide / 2.0) return "lies too far from";
  if (*sheet.bands != *model.bands || sheet.premultiplied != model.premultiplied) {
    return "has other bands, or another pixel type, nodata or scale than";
  }
  return {};
}

// Returns a sheet that is compatible with the majority, if there is one, by Boyer and Moore's vote.
const Sheet& most_usual(const std::vector<Sheet>& sheets) {
  const Sheet* leader = sheets.data();
  int64_t lead = 0;
  for (const Sheet& sheet : sheets) {
    if (lead == 0) leader = &sheet;
    lead += misfit(sheet, *leader).empty() ? 1 : -1;
  }
  return *leader;
}

void refuse_misfits(std::vector<std::string> faults) {
  constexpr size_t kMostNamed = 20;
  if (faults.empty()) return;
  faults.resize(std::min(faults.size(), kMostNamed));
  std::ranges::transform(faults, faults.begin(), printable);
  throw UsageError(
      "--mosaic: the sheets must lie on one grid; warp these to it, or --exclude them:\n  {}",
      fmt::join(faults, "\n  "));
}

void mark_overlaps(std::vector<Sheet>& sheets) {
  std::multimap<int64_t, Sheet*> from_left;
  for (Sheet& sheet : sheets) from_left.emplace(sheet.place.x, &sheet);
  for (auto one = from_left.begin(); one != from_left.end(); ++one) {
    Sheet& sheet = *one->second;
    const auto clear = from_left.lower_bound(sheet.place.right());
    for (auto other = std::next(one); other != clear; ++other) {
      if (!other->second->place.clipped(sheet.place).empty())
        sheet.overlaps = other->second->overlaps = true;
    }
  }
}

}  // namespace

bool Sheet::shares_crs(const Sheet& other) const {
  const GdalScope gdal;
  return is_same_crs(crs, other.crs);
}

Sheet Sheet::of(const Input& input, const Sheet* like) {
  const GdalScope gdal;
  const std::string& path = input.path;
  if (std::ranges::any_of(path, [](unsigned char c) { return c < ' '; })) {
    throw JobError("{}: a sheet's name can hold no control character", path);
  }
  if (!input.description.geotransform) {
    throw UsageError("--mosaic: {} has no geotransform, and so no place beside the others", path);
  }
  const Dataset dataset = open_dataset(input.source);
  std::vector<std::string> bands;
  for (int band = 1; band <= GDALGetRasterCount(dataset.get()); ++band) {
    bands.push_back(element_for(GDALGetRasterBand(dataset.get(), band)));
  }
  const auto& crs = input.description.crs;
  return {path,
          Rect::of(input.size),
          *input.description.geotransform,
          like != nullptr && is_same_crs(like->crs, crs) ? like->crs : crs,
          like != nullptr && *like->bands == bands
              ? like->bands
              : std::make_shared<const std::vector<std::string>>(bands),
          input.own_mask,
          input.layers.encoding.premultiplied,
          input.layers.encoding.opaque,
          input.source,
          input.download,
          input.versions,
          input.fill,
          input.layers.encoding.nodata[0]};
}

Sheets::Sheets(std::vector<Sheet> sheets) : sheets_(std::move(sheets)) {
  const GdalScope gdal;
  const Sheet model = most_usual(sheets_);
  std::vector<std::string> faults;
  Rect all = model.place;
  int64_t covered = 0;
  for (Sheet& sheet : sheets_) {
    if (const std::string fault = misfit(sheet, model); !fault.empty()) {
      faults.push_back(fmt::format("{} {} {}", sheet.path, fault, model.path));
      continue;
    }
    const auto [x, y] = in_pixels_of(model, sheet, 0, 0);
    sheet.place = sheet.place.translated(std::llround(x), std::llround(y));
    all = all.united(sheet.place);
    covered += sheet.place.area();
    needs_mask_ = needs_mask_ || sheet.has_mask;
    // Prefer 255, since a fully transparent sheet cannot reveal that its alpha goes up to 255.
    if (opaque_ != 255) opaque_ = sheet.opaque;
  }
  refuse_misfits(faults);
  mark_overlaps(sheets_);
  fill_ = model.fill;

  for (Sheet& sheet : sheets_) sheet.place = sheet.place.translated(-all.x, -all.y);
  size_ = all.size();
  needs_mask_ =
      needs_mask_ || covered < all.area() || std::ranges::any_of(sheets_, &Sheet::overlaps);
  Description placed{.geotransform = model.geotransform};
  placed.crop(all);
  geotransform_ = *placed.geotransform;
}

std::string Sheets::to_vrt(const View& view) const {
  const auto source_of = [&](const Sheet& sheet, const std::string& band) {
    // Where sheets overlap, one that is not on top lets the others show through its invalid pixels.
    std::string clear;
    if (sheet.overlaps && sheet.path != view.on_top) {
      const std::optional<PixelValue> nodata = fill_ ? fill_->value : sheet.nodata;
      if (band.starts_with("mask") || nodata) {
        clear = fmt::format("<NODATA>{:.21g}</NODATA>", band.starts_with("mask") ? 0 : *nodata);
      } else {
        clear = "<UseMaskBand>true</UseMaskBand>";
      }
    }
    const auto [x, y, width, height] = sheet.place;
    return fmt::format(
        R"(<{6}Source><SourceFilename>{0}</SourceFilename><SourceBand>{1}</SourceBand>)"
        R"(<SrcRect xOff="0" yOff="0" xSize="{4}" ySize="{5}"/>)"
        R"(<DstRect xOff="{2}" yOff="{3}" xSize="{4}" ySize="{5}"/>{7}</{6}Source>)",
        for_xml(absolute_name(sheet.source)), band, x, y, width, height,
        clear.empty() ? "Simple" : "Complex", clear);
  };
  const auto sources_of = [&](const std::string& band) {
    std::string below;
    std::string above;
    for (const Sheet& sheet : sheets_) {
      if (view.shows(sheet))
        (sheet.overlaps && sheet.path == view.on_top ? above : below) += source_of(sheet, band);
    }
    return below + above + "</VRTRasterBand>";
  };
  std::string xml = fmt::format(
      R"(<VRTDataset rasterXSize="{}" rasterYSize="{}"><GeoTransform>{}</GeoTransform>)",
      size_.width, size_.height, fmt::join(geotransform_, ","));
  int number = 0;
  for (const std::string& band : *sheets_.front().bands) {
    xml += band + sources_of(std::to_string(++number));
  }
  if (needs_mask_ || !view.left_out.empty()) {
    xml += fmt::format(R"(<MaskBand><VRTRasterBand dataType="Byte">{}</MaskBand>)",
                       sources_of("mask,1"));
  }
  return xml + "</VRTDataset>";
}

Input Sheets::open(const View& view, const std::string& name, const InputOptions& options) const {
  InputOptions with_alpha = options;
  with_alpha.opaque = opaque_;
  with_alpha.variable.clear();
  Input input = open_vrt_text(to_vrt(view), with_alpha);
  // Use the versions recorded at layout time, so that every part of the mosaic is computed from the
  // same state of the sheets.
  input.versions.clear();
  input.unasked.clear();
  for (const Sheet& sheet : sheets_) {
    if (view.shows(sheet)) std::ranges::copy(sheet.versions, std::back_inserter(input.versions));
  }
  input.path = name;
  input.notes.clear();
  input.layers.encoding.premultiplied =
      sheets_.front().premultiplied && input.layers.encoding.alpha;
  // A mask that only marks the space between the sheets leaves room for fill within them.
  input.own_mask = input.own_mask && std::ranges::any_of(sheets_, &Sheet::has_mask);
  if (fill_ && input.may_have_fill()) input.take_fill(*fill_);
  return input;
}

}  // namespace halotile
