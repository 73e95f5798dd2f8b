// An image opened for reading: its pixels, how invalid pixels are marked, and its description.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/encoding.h"
#include "core/warning.h"
#include "io/arrays/array_source.h"
#include "io/bucket/bucket_access.h"
#include "io/disk/stamp.h"
#include "io/metadata/description.h"
#include "io/read/chunk_reader.h"

namespace halotile {

// These limits are far above real use, and keep every byte count within 64 bits.
inline constexpr int64_t kMaxSide = 100'000'000;
inline constexpr int64_t kMaxPixels = 100'000'000'000'000;
inline constexpr int kMaxBands = 16'384;

struct InputOptions {
  std::vector<int> bands;            // The bands to read, counted from 1. Empty means all.
  std::optional<PixelValue> nodata;  // Overrides the file's nodata value.
  bool all_valid = false;            // Ignores the file's nodata, masks and alpha.
  std::string mask;                  // A mask file, whose zeros mark further invalid pixels.
  bool keeps_own_nodata = false;     // `nodata` applies only if the file has none.
  std::optional<float> opaque;       // The alpha of an opaque pixel, if that is known already.
  std::optional<int> page;           // Counted from 1.
  std::uint64_t page_directory = 0;  // That page's offset in the file, if it is known already.
  std::string variable;              // The image to read from a netCDF, HDF or Zarr file.
  std::vector<int64_t> mask_bits;    // These two are a MaskRule's, for `mask`.
  std::vector<int64_t> mask_classes;
  // A class map is read as its values, and not as its palette's colours.
  bool keeps_classes = false;
  bool takes_intensity = false;  // Complex pixels are read as their squared magnitude.
};

// The readers of an image's pixels, in their stored type. The first reader gives the planes of
// values. Any others give masks, of any type, with one plane in all or one for each band. A pixel
// is valid where no mask is zero.
struct Layers {
  Encoding encoding;
  std::vector<std::shared_ptr<ChunkReader>> readers;
  // For a mosaic, the rectangles of its sources. There is no data between them.
  std::vector<Rect> sources;
};

// Invalid pixels that no tag declares.
struct Fill {
  PixelValue value = 0;
  bool only_solid = false;  // The data have this value too. See Encoding::solid_fill.
};

class Download;

struct Input {
  std::string path;  // The name for messages and reports, with any credentials removed.
  std::string driver;
  Size size;
  Layers layers;
  Description description;
  // Whether alpha is among the chosen bands. It weights the other bands in either case.
  bool alpha_chosen = false;
  bool own_mask = false;           // The file itself has a mask.
  std::vector<std::string> files;  // Every file that is read, including sidecars and --mask.
  Warnings notes;                  // Warnings about how the image was read.

  bool all_valid = false;  // As in InputOptions.

  // The offsets of the pages' directories, if there are several and none was chosen. Everything
  // else here is of the first page.
  std::vector<std::uint64_t> pages;

  // The files that verify() checks, each with whether its reader verifies the checksums itself.
  std::vector<std::pair<std::string, bool>> to_verify;

  std::string source;  // The name that is passed to GDAL.
  std::shared_ptr<const Download> download;
  bool kept_own_nodata = false;  // The file's own nodata is used, although --nodata was given.

  // The versions of the input's files, recorded before reading. The main file comes first.
  std::vector<FileVersion> versions;
  // The remote sources that are not yet in `versions`, each with its rectangle in the image.
  std::vector<std::pair<std::string, Rect>> unasked;

  // src/survey/examine.h sets `examined` and `sparse_bands` (the bands that are nearly empty), as
  // well as the encoding's origins.
  bool examined = false;
  std::vector<int> sparse_bands;
  std::optional<Rect> extent;  // If set, every pixel outside this rectangle is invalid.

  std::optional<Fill> fill;  // The encoding treats it as invalid.
  bool is_class_map = false;
  std::optional<ArraySource> array;
  // The driver and the creation options that would write a file like this one.
  std::string own_driver;
  std::map<std::string, std::string> own_options;
  std::shared_ptr<BucketAccess> buckets = BucketAccess::shared();

  // Returns whether the file leaves open which pixels are invalid.
  bool may_have_fill() const;
  void take_fill(const Fill& found);

  // Adds the versions of the remote sources that a job on `window` may read.
  void ask_servers(const std::optional<Rect>& window);

  // Throws a JobError if `region` has damage that reading would not notice.
  void verify(const Rect& region, const std::stop_token& stop) const;
};

Input open_input(const std::string& name, const InputOptions& options);

// Returns the options for a call with several inputs. If the inputs differ in their nodata values,
// --nodata applies only to those that have none.
InputOptions options_for_all(const std::vector<std::string>& names, InputOptions options,
                             const std::stop_token& stop);

// Reads a whole image, and returns a message that describes any damage, or "" if there is none.
std::string find_damage(const std::string& path, const std::stop_token& stop);

struct StoredRecord {
  std::string text;          // Empty if the file has no job record.
  std::optional<Size> size;  // The image's, unless the file may hold several.
};

StoredRecord read_stored_record(const std::string& path);

}  // namespace halotile
