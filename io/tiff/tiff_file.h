// An owning wrapper for a libtiff handle, which gives access to the raw blocks of one image in a
// TIFF.
#pragma once

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/grid.h"
#include "io/codec/codecs.h"
#include "io/colour/profiles.h"
#include "io/gdal/gdal.h"
#include "io/tiff/tiff_appender.h"
#include "io/tiff/tiff_samples.h"

struct tiff;

namespace halotile {

struct TiffLayout {
  Grid grid;
  bool tiled = false;
  // The most rows that a block may hold. For a single strip, this can exceed the image's height.
  int64_t stored_rows = 0;
  int bands = 1;
  int bits = 8;
  bool planar = false;         // Each band has blocks of its own.
  std::optional<Codec> codec;  // Empty for a codec that halotile leaves to GDAL.
  Predictor predictor = Predictor::none;
  bool swapped = false;
  bool big = false;
  bool plain_samples = false;  // The stored samples need no conversion to give pixel values.
  ColourSpace space = ColourSpace::plain;
  bool has_chromaticities = false;
  bool premultiplied = false;  // The colours are multiplied by alpha. GDAL does not report this.

  int block_planes() const { return planar ? bands : 1; }
  SampleLayout samples() const {
    return {grid.cell.width, planar ? 1 : bands, static_cast<size_t>(bits / 8), predictor, swapped};
  }
};

// The byte range of a block in the file. A block that was never written has a size of zero.
struct BlockExtent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Only one thread may use a TiffFile at a time.
class TiffFile {
 public:
  // Opens the TIFF image from which GDAL reads `band`, or returns null if the band is not in a
  // TIFF. An internal mask does not know its file's name, so pass that name as `owner`.
  static std::unique_ptr<TiffFile> behind(GDALRasterBandH band, const std::string& owner = {});

  // Opens image number `image` of a local file for reading, without splitting its strips.
  static std::unique_ptr<TiffFile> for_reading(const std::filesystem::path& path, int image);

  // Opens image number `image` to add blocks through `appender`, which must outlive the TiffFile.
  // Errors name `label`.
  static std::unique_ptr<TiffFile> on_appender(TiffAppender& appender, int image,
                                               const std::string& label);

  ~TiffFile();
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  const std::string& name() const { return name_; }
  const TiffLayout& layout() const { return layout_; }
  std::uint64_t directory_offset() const;

  // Returns the byte range of a block. `cell` is an index in the grid, and `plane` is less than
  // block_planes().
  BlockExtent locate(int64_t cell, int plane);
  std::uint64_t largest_block();

  // Appends an encoded block. Writing the same one twice would corrupt it.
  void write_block(int64_t cell, int plane, std::span<const std::byte> bytes);

  // Writes the directory. Closing alone would not report a failure.
  void flush();

 private:
  explicit TiffFile(std::string name) : name_(std::move(name)) {}
  void select(int image, const char* action = "written");
  void read_layout();
  void check(bool succeeded, const char* action) const;
  static int on_error(tiff* handle, void* self, const char* module, const char* format,
                      va_list arguments);

  std::string name_;
  std::string failure_;
  int disk_failure_ = 0;  // The errno, if a full or failing disk caused the failure.
  // An exception from the appender, stored because it cannot pass through libtiff.
  std::exception_ptr thrown_;
  std::optional<VsiFile> source_;
  TiffAppender* appender_ = nullptr;
  std::uint64_t position_ = 0;  // libtiff's offset in the appender's file.
  tiff* tiff_ = nullptr;
  TiffLayout layout_;
};

// Throws a DamageError that gives the position of an unusable block. `fault` completes the sentence
// "the block ...".
[[noreturn]] void throw_bad_block(const std::string& file, const Rect& block, const char* fault);

}  // namespace halotile
