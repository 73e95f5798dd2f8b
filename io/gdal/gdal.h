// Owning types for GDAL's handles, and the one place where its errors are caught. halotile uses
// GDAL's C API, which unlike the C++ API is the same in every supported release.
#pragma once

#include <cpl_string.h>
#include <gdal.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/pixel_type.h"
#include "core/rect.h"

namespace halotile {

// While a GdalScope exists, it collects GDAL's errors on this thread, which would otherwise go to
// stderr, and applies the settings that halotile relies on. Other threads are not affected. Every
// call to GDAL must be made inside a scope.
class GdalScope {
 public:
  GdalScope();
  ~GdalScope();
  GdalScope(const GdalScope&) = delete;
  GdalScope& operator=(const GdalScope&) = delete;

  // Sets a configuration option until the scope ends.
  void set(const char* key, const std::string& value);

  bool failed() const { return !failure_.empty(); }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Returns the first error, which is the closest to the cause, worded to follow a colon.
  std::string reason() const { return failed() ? failure_ : "GDAL gave no reason"; }

  // Throws the JobError "`what`: reason" if GDAL has reported an error or `succeeded` is false.
  void check(const std::string& what, bool succeeded = true) const;

 private:
  static void CPL_STDCALL on_error(CPLErr level, CPLErrorNum number, const char* message);

  std::string failure_;
  int disk_failure_ = 0;  // The errno, if a full or failing disk caused the failure.
  std::vector<std::string> warnings_;
  std::vector<std::pair<const char*, std::optional<std::string>>> replaced_;
};

struct CloseDataset {
  void operator()(GDALDatasetH dataset) const;
};
using Dataset = std::unique_ptr<void, CloseDataset>;

// Opens a raster for reading, or throws a JobError that says why not. CMYK and Lab stay as they are
// stored, where GDAL allows that.
Dataset open_dataset(const std::string& path);
// Like open_dataset(), but tries only once, and returns null on failure.
Dataset try_to_open(const std::string& name);

// Returns the name of the colour space that GDAL converts to RGB, or "" if there is none or it is
// only another coding of RGB.
std::string converted_space_of(GDALDatasetH dataset);

Size size_of_dataset(GDALDatasetH dataset);
Size block_of(GDALRasterBandH band);
std::string driver_of(GDALDatasetH dataset);
std::vector<std::string> files_of(GDALDatasetH dataset);

// Returns a metadata item of a dataset, a band or a driver, or "" if the item is missing.
std::string item_of(GDALMajorObjectH object, const char* key, const char* domain = nullptr);

// Returns the band's pixel type, or nothing if the type is complex.
std::optional<PixelType> type_of(GDALRasterBandH band);

// Returns GDAL's equivalent of `type`. Before GDAL 3.7, int8 maps to Byte, and a creation option
// marks it as signed.
GDALDataType gdal_type(PixelType type);

std::optional<PixelValue> nodata_of(GDALRasterBandH band);
void set_nodata(GDALRasterBandH band, PixelValue value);

std::vector<std::string> to_strings(CSLConstList list);
CPLStringList to_list(const std::vector<std::string>& strings);

// A file opened for reading through GDAL's virtual file system: on disk, in an archive or on a
// server.
class VsiFile {
 public:
  explicit VsiFile(const std::string& path);

  std::uint64_t size() const;
  // Reads from `offset` into `into`, and returns the number of bytes read.
  size_t read(std::uint64_t offset, std::span<std::byte> into) const;
  // Returns up to `count` bytes from `offset`.
  std::string read(std::uint64_t offset, size_t count) const;
  VSILFILE* handle() const { return file_.get(); }

 private:
  std::unique_ptr<VSILFILE, decltype(&VSIFCloseL)> file_;
};

}  // namespace halotile
