// Reads sheets, which are images that lie on one grid, as a single mosaic through a
// VRT in memory.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/read/input.h"

namespace halotile {

struct Sheet {
  std::string path;
  Rect place;  // The sheet's rectangle in the mosaic, once the sheets are laid out.

  // All sheets must agree in pixel grid, CRS and bands.
  std::array<double, 6> geotransform{};
  std::shared_ptr<void> crs;
  std::shared_ptr<const std::vector<std::string>> bands;  // The start of each band's VRT element.

  bool has_mask = false;
  bool premultiplied = false;
  float opaque = 1;

  std::string source;  // This member and the next four are copied from the Input.
  std::shared_ptr<const Download> download;
  std::vector<FileVersion> versions;
  std::optional<Fill> fill;
  std::optional<PixelValue> nodata;

  bool overlaps = false;  // Another sheet covers some of the same pixels.

  bool shares_crs(const Sheet& other) const;

  // Describes `input` as a sheet, or throws a UsageError if it has no geotransform. The sheet
  // shares its CRS and band list with `like` where they are equal. `like` may be null.
  static Sheet of(const Input& input, const Sheet* like);
};

class Sheets {
 public:
  // Lays out the sheets. Throws a UsageError that names any that are off the common grid.
  explicit Sheets(std::vector<Sheet> sheets);

  Size size() const { return size_; }
  const Sheet& at(size_t index) const { return sheets_.at(index); }

  // Which sheets to read: those that touch `part` and are not left out.
  struct View {
    Rect part;
    std::set<std::string> left_out;
    std::string on_top;  // This sheet hides those that it overlaps.

    bool shows(const Sheet& sheet) const {
      return !part.clipped(sheet.place).empty() && !left_out.contains(sheet.path);
    }
  };

  // Opens the mosaic at its full size. Pixels between sheets are invalid. Messages call the mosaic
  // `name`.
  Input open(const View& view, const std::string& name, const InputOptions& options) const;

  const std::optional<Fill>& fill() const { return fill_; }
  void set_fill(const std::optional<Fill>& fill) { fill_ = fill; }

 private:
  std::string to_vrt(const View& view) const;

  std::vector<Sheet> sheets_;
  Size size_;
  std::array<double, 6> geotransform_{};
  bool needs_mask_ = false;
  float opaque_ = 0;
  std::optional<Fill> fill_;
};

}  // namespace halotile
