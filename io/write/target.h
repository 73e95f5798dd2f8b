// Chooses and validates an output's settings before any work starts: its format, how it stores
// values and validity, and the memory and disk space needed to write it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/warning.h"
#include "io/arrays/array_output.h"
#include "io/formats/format.h"
#include "io/read/input.h"
#include "io/tiff/tiff_options.h"
#include "io/write/block_sink.h"
#include "io/write/recoding.h"

namespace halotile {

struct OutputOptions {
  std::string format;  // A GDAL driver. Empty means the one that the extension implies.
  std::vector<std::string> creation_options;
  std::optional<PixelType> type;
  bool overwrite = false;
  std::optional<int> depth;  // Rescales the values to 8 or 16 bits.
  std::optional<int> quality;
  bool is_page = false;  // GDAL sees the mask of a first page only, so pages have nodata instead.
};

// Describes the image that a job computes from its input.
struct Result {
  Rect region;
  int bands = 0;
  PixelType type = PixelType::float32;
  bool derived = false;  // The pixels are a different quantity from the input's, such as gradients.
  Description description;
  std::vector<double> origins;  // See Encoding::origins.
  // Set if the result is derived but the input's scale still applies to it.
  std::optional<LinearResponse> response;
  std::optional<Rect>
      part;  // The rectangle of the input that it covers, if their grids are the same.
  bool has_any_value = false;  // See ImageShape::has_any_value.
};

// The properties of a result that a copy to the output format would lose.
struct CopyLosses {
  bool validity = false;  // Invalid pixels would pass for data.
  bool scale = false;     // The scale or the offset would be lost.
  bool place = false;     // The geotransform or the CRS would be lost.
};

struct Target {
  std::filesystem::path path;
  std::string driver;
  Description description;
  bool is_map = false;  // The image has only a few distinct values, as an edge map does.

  bool can_rescale = false;  // Some value is white, as --depth needs.
  std::optional<Recoding> recoding;

  // The blocks go to a TIFF. If `copy_options` is set, that is only a staging file, from which GDAL
  // makes the output with those options.
  BlockLayout blocks;
  TiffOptions tiff;
  std::optional<CreationOptions> copy_options;
  std::optional<ArrayPlan> array;  // If set, halotile makes that copy itself.
  // If the format has no scale and offset, the copy applies them and gives values of this type.
  std::optional<PixelType> unscaled_type;
  bool cog = false;  // The TIFF is a staging file whose blocks are already encoded for a COG.
  size_t copy_cache_bytes = 0;  // The size of GDAL's cache during the copy.
  size_t copy_bytes = 0;        // The total memory of the copy, including that cache.

  // Bounds on the bytes of disk space that writing needs, including any staging file. The actual
  // amount depends on how well the pixels compress.
  std::uint64_t least_disk = 0;
  std::uint64_t most_disk = 0;

  Warnings notes;

  const Format& format() const { return format_of(driver); }

  // Returns whether halotile can encode the pixels itself. GDAL must do it if there is a mask,
  // which has the image's size, or if there are creation options that only GDAL's encoder knows.
  bool is_refilled(const CreationOptions& options) const {
    const auto can_refill = format().writing.can_refill;
    return can_refill != nullptr && can_refill(options) && blocks.encoding.masks == 0 &&
           !description.has_classes();
  }

  double gpu_saving() const {
    const auto saving = format().writing.gpu_saving;
    return saving != nullptr && copy_options ? saving(*this) : 0;
  }
};

// Chooses the output's settings without writing anything. Throws a UsageError if the format cannot
// hold the result or the path is one of the inputs, and a JobError if the path is already in use.
Target choose_target(const std::string& path, const OutputOptions& options, Input input,
                     Result result);

// Returns the encoding that the result would have in a format with no limitations.
Encoding encoding_for(const Input& input, const Result& result, PixelType type);

}  // namespace halotile
