#include "io/tiff/tiff_file.h"

#include <tiffio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include "core/error.h"

namespace halotile {
namespace {

using OpenOptions = std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)>;

OpenOptions reporting_to(TIFFErrorHandlerExtR on_error, void* owner) {
  OpenOptions options(TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, owner);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  return options;
}

const VsiFile& file_of(thandle_t handle) { return *static_cast<const VsiFile*>(handle); }

TIFF* open_through_gdal(const std::string& name, VsiFile& file, TIFFOpenOptions* options) {
  const auto read = [](thandle_t handle, void* data, tmsize_t count) {
    return static_cast<tmsize_t>(VSIFReadL(data, 1, count, file_of(handle).handle()));
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    VSILFILE* stream = file_of(handle).handle();
    return VSIFSeekL(stream, offset, whence) == 0 ? VSIFTellL(stream) : ~toff_t{0};
  };
  const auto size = [](thandle_t handle) -> toff_t {
    VSILFILE* stream = file_of(handle).handle();
    const vsi_l_offset position = VSIFTellL(stream);
    const toff_t end = file_of(handle).size();
    VSIFSeekL(stream, position, SEEK_SET);
    return end;
  };
  // The mode disables memory mapping and strip chopping, and loads block offsets on demand.
  return TIFFClientOpenExt(
      name.c_str(), "rmcO", &file, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; },
      seek, [](thandle_t) { return 0; }, size, nullptr, nullptr, options);
}

// Returns the file name within a GDAL dataset name. GDAL names a page "GTIFF_DIR:2:file", and a
// file read without colour conversion "GTIFF_RAW:file".
std::string file_in(std::string name) {
  for (const char* prefix : {"GTIFF_RAW:", "GTIFF_DIR:off:", "GTIFF_DIR:"}) {
    if (!name.starts_with(prefix)) continue;
    name.erase(0, std::string_view(prefix).size());
    if (prefix[6] == 'D') name.erase(0, name.find(':') + 1);
  }
  return name;
}

template <typename T>
T field(TIFF* tiff, ttag_t tag, T fallback) {
  T value = fallback;
  return TIFFGetField(tiff, tag, &value) == 1 ? value : fallback;
}

std::optional<Codec> codec_of(int compression) {
  switch (compression) {
    case COMPRESSION_NONE:
      return Codec::none;
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE:
      return Codec::deflate;
    case COMPRESSION_ZSTD:
      return Codec::zstd;
    case COMPRESSION_LZW:
      return Codec::lzw;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::unique_ptr<TiffFile> TiffFile::behind(GDALRasterBandH band, const std::string& owner) {
  GDALDatasetH dataset = GDALGetBandDataset(band);
  const std::string directory = item_of(band, "IFD_OFFSET", "TIFF");
  if (dataset == nullptr || directory.empty()) return nullptr;
  const std::string own_name = GDALGetDescription(dataset);
  const std::string name = file_in(own_name.empty() ? owner : own_name);
  if (name.empty()) return nullptr;

  std::unique_ptr<TiffFile> file(new TiffFile(name));
  file->tiff_ = open_through_gdal(name, file->source_.emplace(name),
                                  reporting_to(on_error, file.get()).get());
  file->check(file->tiff_ != nullptr, "read");
  if (file->directory_offset() != std::stoull(directory)) {
    file->check(TIFFSetSubDirectory(file->tiff_, std::stoull(directory)) == 1, "read");
  }
  file->read_layout();
  return file;
}

std::unique_ptr<TiffFile> TiffFile::for_reading(const std::filesystem::path& path, int image) {
  std::unique_ptr<TiffFile> file(new TiffFile(path));
  file->tiff_ = TIFFOpenExt(path.c_str(), "rmc", reporting_to(on_error, file.get()).get());
  file->select(image, "read");
  return file;
}

std::unique_ptr<TiffFile> TiffFile::on_appender(TiffAppender& appender, int image,
                                                const std::string& label) {
  static constexpr auto kSelf = [](thandle_t handle) -> TiffFile& {
    return *static_cast<TiffFile*>(handle);
  };
  const auto read = [](thandle_t handle, void* data, tmsize_t count) -> tmsize_t {
    TiffFile& self = kSelf(handle);
    count =
        pread(self.appender_->file().descriptor(), data, count, static_cast<off_t>(self.position_));
    self.position_ += std::max<tmsize_t>(count, 0);
    return count;
  };
  const auto write = [](thandle_t handle, void* data, tmsize_t count) -> tmsize_t {
    TiffFile& self = kSelf(handle);
    try {
      self.appender_->write(self.position_, {static_cast<std::byte*>(data), size_t(count)});
    } catch (...) {
      self.thrown_ = std::current_exception();
      return -1;
    }
    self.position_ += count;
    return count;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    TiffFile& self = kSelf(handle);
    if (whence != SEEK_SET) offset += whence == SEEK_END ? self.appender_->end() : self.position_;
    return self.position_ = offset;
  };
  const auto size = [](thandle_t handle) -> toff_t { return kSelf(handle).appender_->end(); };

  std::unique_ptr<TiffFile> file(new TiffFile(label));
  file->appender_ = &appender;
  file->tiff_ = TIFFClientOpenExt(
      label.c_str(), "r+mc", file.get(), read, write, seek, [](thandle_t) { return 0; }, size,
      nullptr, nullptr, reporting_to(on_error, file.get()).get());
  file->select(image);
  return file;
}

void TiffFile::select(int image, const char* action) {
  check(tiff_ != nullptr, action);
  if (image > 0) check(TIFFSetDirectory(tiff_, image) == 1, action);
  read_layout();
}

TiffFile::~TiffFile() {
  if (tiff_ != nullptr) TIFFClose(tiff_);
}

void TiffFile::read_layout() {
  const auto word = [&](ttag_t tag, int fallback) -> int {
    return field<std::uint16_t>(tiff_, tag, fallback);
  };
  const auto length = [&](ttag_t tag) -> int64_t {
    return field<std::uint32_t>(tiff_, tag, UINT32_MAX);
  };
  const Size size{length(TIFFTAG_IMAGEWIDTH), length(TIFFTAG_IMAGELENGTH)};
  layout_.tiled = TIFFIsTiled(tiff_) != 0;
  layout_.grid = {Rect::of(size), layout_.tiled
                                      ? Size{length(TIFFTAG_TILEWIDTH), length(TIFFTAG_TILELENGTH)}
                                      : size.clipped({size.width, length(TIFFTAG_ROWSPERSTRIP)})};
  layout_.stored_rows = layout_.tiled ? layout_.grid.cell.height : length(TIFFTAG_ROWSPERSTRIP);
  layout_.bands = word(TIFFTAG_SAMPLESPERPIXEL, 1);
  layout_.bits = word(TIFFTAG_BITSPERSAMPLE, 1);
  layout_.planar = word(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE;
  layout_.swapped = TIFFIsByteSwapped(tiff_) != 0;
  layout_.big = TIFFIsBigTIFF(tiff_) != 0;
  if (word(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB) {
    layout_.codec = codec_of(word(TIFFTAG_COMPRESSION, COMPRESSION_NONE));
  }
  // The tag exists only for codecs that use it, and asking for it otherwise is undefined.
  const int predictor =
      layout_.codec && layout_.codec != Codec::none ? word(TIFFTAG_PREDICTOR, 1) : 1;
  const bool known_predictor = predictor >= 1 && predictor <= 3;
  if (known_predictor) layout_.predictor = static_cast<Predictor>(predictor);
  const int photometric = word(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (photometric == PHOTOMETRIC_SEPARATED)
    layout_.space = word(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK ? ColourSpace::cmyk
                                                                     : ColourSpace::other_inks;
  if (photometric == PHOTOMETRIC_CIELAB) layout_.space = ColourSpace::lab;
  if (photometric == PHOTOMETRIC_ICCLAB) layout_.space = ColourSpace::icc_lab;
  layout_.plain_samples =
      known_predictor && (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_RGB ||
                          layout_.space != ColourSpace::plain);
  std::uint16_t extras = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetField(tiff_, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  layout_.premultiplied = std::count(kinds, kinds + extras, EXTRASAMPLE_ASSOCALPHA) > 0;
  layout_.has_chromaticities =
      field<float*>(tiff_, TIFFTAG_PRIMARYCHROMATICITIES, nullptr) != nullptr;
}

std::uint64_t TiffFile::directory_offset() const { return TIFFCurrentDirOffset(tiff_); }

BlockExtent TiffFile::locate(int64_t cell, int plane) {
  const auto index = static_cast<std::uint32_t>(plane * layout_.grid.count() + cell);
  int bad_offset = 0;
  int bad_size = 0;
  const BlockExtent extent{TIFFGetStrileOffsetWithErr(tiff_, index, &bad_offset),
                           TIFFGetStrileByteCountWithErr(tiff_, index, &bad_size)};
  if (bad_offset != 0 || bad_size != 0) {
    throw_bad_block(name_, layout_.grid.at(cell), "is missing from the file's table of blocks");
  }
  return extent;
}

std::uint64_t TiffFile::largest_block() {
  std::uint64_t largest = 0;
  for (int plane = 0; plane < layout_.block_planes(); ++plane) {
    for (int64_t cell = 0; cell < layout_.grid.count(); ++cell) {
      largest = std::max(largest, locate(cell, plane).size);
    }
  }
  return largest;
}

void TiffFile::write_block(int64_t cell, int plane, std::span<const std::byte> bytes) {
  const auto index = static_cast<std::uint32_t>(plane * layout_.grid.count() + cell);
  const auto write = layout_.tiled ? TIFFWriteRawTile : TIFFWriteRawStrip;
  errno = 0;
  check(write(tiff_, index, const_cast<std::byte*>(bytes.data()), std::ssize(bytes)) ==
            std::ssize(bytes),
        "written");
}

void TiffFile::flush() {
  errno = 0;
  check(TIFFFlush(tiff_) == 1, "written");
}

void TiffFile::check(bool succeeded, const char* action) const {
  if (thrown_) std::rethrow_exception(thrown_);
  if (succeeded) return;
  if (disk_failure_ != 0) throw_path_error(disk_failure_, name_, action);
  const bool outgrown = failure_.find("Maximum TIFF file size") != std::string::npos;
  throw JobError("{}: cannot be {}: {}", name_, action,
                 outgrown ? "it has outgrown a classic TIFF; give --co BIGTIFF=YES" : failure_);
}

int TiffFile::on_error(tiff* /*handle*/, void* self, const char* /*module*/, const char* format,
                       va_list arguments) {
  const int cause = errno;
  std::array<char, 256> message{};
  static_cast<void>(std::vsnprintf(message.data(), message.size(), format, arguments));
  TiffFile& file = *static_cast<TiffFile*>(self);
  if (file.failure_.empty()) {
    file.failure_ = message.data();
    file.disk_failure_ = is_disk_failure(cause) ? cause : 0;
  }
  return 1;
}

void throw_bad_block(const std::string& file, const Rect& block, const char* fault) {
  throw DamageError("{}: the block at column {}, row {} {}", file, block.x, block.y, fault);
}

}  // namespace halotile
