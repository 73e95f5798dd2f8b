#include "io/read/mask_file.h"

#include <ogr_srs_api.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/host_buffer.h"
#include "io/disk/names.h"
#include "io/gdal/gdal_reader.h"

namespace halotile {
namespace {

// Maps the image's columns or rows to the mask's.
struct MaskAxis {
  double offset = 0;
  double scale = 1;
  int64_t size = 0;  // The mask's.

  int64_t at(int64_t pixel) const {
    // A centre on the border of two pixels belongs to the second, whatever the rounding.
    const double place = offset + scale * (static_cast<double>(pixel) + 0.5) + 1e-6;
    return std::clamp<int64_t>(static_cast<int64_t>(std::floor(place)), 0, size - 1);
  }
  bool covers(int64_t pixels) const {
    return offset > -1 &&
           offset + scale * static_cast<double>(pixels) < static_cast<double>(size) + 1;
  }
};

class MaskReader final : public ChunkReader {
 public:
  MaskReader(std::unique_ptr<ChunkReader> file, MaskRule rule, Size image, MaskAxis across,
             MaskAxis down)
      : file_(std::move(file)),
        rule_(std::move(rule)),
        image_(image),
        across_(across),
        down_(down) {
    for (const int64_t bit : rule_.bits) bits_ |= std::uint64_t{1} << static_cast<unsigned>(bit);
  }

  ChunkLayout layout() const override {
    const ChunkLayout own = file_->layout();
    const auto times = [](const MaskAxis& axis) {
      return std::clamp<int64_t>(std::llround(1 / axis.scale), 1, 3);
    };
    const Size cell{own.grid.columns() == 1 ? image_.width : own.grid.cell.width * times(across_),
                    own.grid.cell.height * times(down_)};
    // A chunk may straddle four of the file's.
    return {.grid = {Rect::of(image_), cell.clipped(image_)},
            .planes = 1,
            .sequential = own.sequential,
            .fixed_bytes = own.fixed_bytes,
            .thread_bytes = own.thread_bytes + 4 * own.chunk_bytes(),
            .gdal_cache_bytes = 2 * own.gdal_cache_bytes};
  }

  void read(const RawPlanes& chunk) override {
    const Rect& rect = chunk.rect;
    const Rect behind =
        Rect::between(across_.at(rect.x), down_.at(rect.y), across_.at(rect.right() - 1) + 1,
                      down_.at(rect.bottom() - 1) + 1);
    const auto bands = static_cast<int>(rule_.bands.size());
    const HostBuffer buffer(behind.area() * bands * sizeof(double));
    const RawPlanes values{buffer.data(), behind, PixelType::float64, bands};
    file_->read(values);
    std::vector<int64_t> columns(rect.width);
    for (int64_t x = 0; x < rect.width; ++x) columns[x] = across_.at(rect.x + x) - behind.x;
    std::vector<std::uint8_t> shown(behind.width);
    for (int64_t y = rect.y; y < rect.bottom(); ++y) {
      if (y == rect.y || down_.at(y) != down_.at(y - 1)) {
        std::ranges::fill(shown, 255);
        for (int band = 0; band < bands; ++band) {
          const double* row = values.plane<double>(band).at(behind.x, down_.at(y));
          for (int64_t x = 0; x < behind.width; ++x) shown[x] &= hides(row[x]) ? 0 : 255;
        }
      }
      std::ranges::transform(columns, chunk.plane<std::uint8_t>(0).at(rect.x, y),
                             [&](int64_t x) { return shown[x]; });
    }
  }

  void release() override { file_->release(); }

 private:
  bool hides(double value) const {
    if (!(std::abs(value) < 0x1p63)) return true;
    if (rule_.bits.empty() && rule_.classes.empty()) return value == 0;
    return (static_cast<std::uint64_t>(static_cast<int64_t>(value)) & bits_) != 0 ||
           std::ranges::any_of(rule_.classes,
                               [&](int64_t own) { return static_cast<double>(own) == value; });
  }

  std::unique_ptr<ChunkReader> file_;
  MaskRule rule_;
  Size image_;
  MaskAxis across_;
  MaskAxis down_;
  std::uint64_t bits_ = 0;
};

// Returns the axes of a mask that has no place of its own, and so covers just the image.
std::optional<std::array<MaskAxis, 2>> axes_by_size(Size mask, Size image) {
  const int64_t factor = ceil_div(image.width, mask.width);
  if (ceil_div(image.width, factor) != mask.width || ceil_div(image.height, factor) != mask.height)
    return std::nullopt;
  const double scale = 1 / static_cast<double>(factor);
  return {{{{0, scale, mask.width}, {0, scale, mask.height}}}};
}

std::optional<std::array<MaskAxis, 2>> axes_by_place(std::array<double, 6> own, Size mask,
                                                     std::array<double, 6> to_map, Size image) {
  std::array<double, 6> from_map{};
  std::array<double, 6> both{};
  if (GDALInvGeoTransform(own.data(), from_map.data()) == FALSE) return std::nullopt;
  GDALComposeGeoTransforms(to_map.data(), from_map.data(), both.data());
  const auto width = static_cast<double>(image.width);
  const auto height = static_cast<double>(image.height);
  const double skew = std::hypot(both[2] * height, both[4] * width);
  if (mask == image && std::hypot(both[0], both[3]) <= 1 &&
      std::hypot(both[0] + (both[1] - 1) * width, both[3] + (both[5] - 1) * height) + skew <= 1) {
    return axes_by_size(mask, image);
  }
  const std::array axes = {MaskAxis{both[0], both[1], mask.width},
                           MaskAxis{both[3], both[5], mask.height}};
  const auto is_coarse = [](const MaskAxis& axis) { return axis.scale > 0 && axis.scale < 1.001; };
  const bool fits = skew < 0.5 && std::ranges::all_of(axes, is_coarse) &&
                    axes[0].covers(image.width) && axes[1].covers(image.height);
  return fits ? std::optional(axes) : std::nullopt;
}

}  // namespace

std::shared_ptr<ChunkReader> make_mask_reader(const MaskRule& rule, const std::string& source,
                                              GDALDatasetH mask, const Input& image) {
  const std::string name = shown_name(rule.file);
  const Size size = size_of_dataset(mask);
  std::array<double, 6> own{};
  const auto& to_map = image.description.geotransform;
  const bool is_placed = to_map && GDALGetGeoTransform(mask, own.data()) == CE_None;
  const auto axes =
      is_placed ? axes_by_place(own, size, *to_map, image.size) : axes_by_size(size, image.size);
  if (!axes && size != image.size) {
    throw UsageError(
        "--mask {}: it is {} x {} pixels, but {} is {} x {}; a mask must cover the image, with "
        "pixels "
        "no finer than the image's",
        name, size.width, size.height, image.path, image.size.width, image.size.height);
  }
  OGRSpatialReferenceH crs = GDALGetSpatialRef(mask);
  if (!axes || (is_placed && size != image.size && crs != nullptr && image.description.crs &&
                OSRIsSame(crs, image.description.crs.get()) == 0)) {
    throw UsageError("--mask {}: it covers another place than {}; warp it to that grid first", name,
                     image.path);
  }
  const std::optional<PixelType> type = type_of(GDALGetRasterBand(mask, 1));
  for (const int64_t bit : rule.bits) {
    if (!type || is_float(*type) || std::cmp_greater_equal(bit, 8 * size_of(*type)))
      throw UsageError("--mask-bits {}: the pixels of {} have no such bit", bit, name);
  }
  const auto& [across, down] = *axes;
  if (rule.bits.empty() && rule.classes.empty() && size == image.size && across.scale == 1 &&
      across.offset == 0)
    return nullptr;
  return std::make_shared<MaskReader>(
      make_gdal_reader(source, mask, {PixelType::float64, rule.bands}), rule, image.size, across,
      down);
}

}  // namespace halotile
