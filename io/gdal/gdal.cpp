#include "io/gdal/gdal.h"

#include <cpl_conv.h>
#include <cpl_vsi.h>
#include <dlfcn.h>
#include <ogr_srs_api.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <mutex>
#include <ranges>

#include "core/bytes.h"
#include "core/error.h"
#include "io/arrays/zarr_name.h"
#include "io/bucket/bucket_access.h"
#include "io/disk/names.h"
#include "io/formats/format.h"
#include "io/gdal/gdal_process.h"
#include "io/gdal/hdf5_errors.h"
#include "io/gdal/remote.h"

namespace halotile {
namespace {

constexpr size_t kMaxWarnings = 16;

// Default GDAL settings, which the user's own settings override. Without them, a truncated JPEG is
// only a warning, one HTTP 503 ends a job, and a stalled server blocks it for ever. The waits
// between retries add up to 50 s.
constexpr std::array<std::pair<const char*, const char*>, 6> kDefaults = {
    {{"GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE"},
     {"GDAL_HTTP_MAX_RETRY", "6"},
     {"GDAL_HTTP_RETRY_DELAY", "0.5"},
     {"GDAL_HTTP_CONNECTTIMEOUT", "15"},
     {"GDAL_HTTP_LOW_SPEED_TIME", "20"},
     {"GDAL_HTTP_LOW_SPEED_LIMIT", "1"}}};

std::string as_clause(std::string message) {
  std::ranges::replace(message, '\n', ' ');
  message.erase(message.find_last_not_of(". ") + 1);
  return message;
}

// Throws the error for a dataset that could not be opened. It gives the file system's reason if
// there is one, and otherwise GDAL's.
[[noreturn]] void throw_unopened(const std::string& path, const GdalScope& gdal) {
  const std::string what = path + ": cannot be opened";
  if (!path.starts_with("/vsi") && path.find(':') == std::string::npos) {
    VSIStatBufL status{};
    const int code = VSIStatL(path.c_str(), &status) != 0 ? errno : 0;
    if (code != 0) throw PathError(code, "{}: {}", what, describe_errno(code));
    if (VSI_ISDIR(status.st_mode)) throw PathError(EISDIR, "{}: it is a folder", what);
    if (status.st_size == 0) throw JobError("{}: it is empty", what);
  }
  if (gdal.reason().find("not recognized as") != std::string::npos) {
    throw JobError("{}: it is in no image format that GDAL knows, or its header is damaged", what);
  }
  throw JobError("{}: {}", what, gdal.reason());
}

// Points GDAL and PROJ at their bundled data, if any. A wheel or a pack ships its own copies of
// both libraries, with their data in a folder beside them. No other code uses those copies, and
// other data or plug-ins would not match them.
void use_bundled_data() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&GDALAllRegister), &library) == 0) return;
  const auto folder = std::filesystem::path(library.dli_fname).parent_path() / "halotile-data";
  std::error_code ignored;
  if (!std::filesystem::exists(folder / "proj.db", ignored)) return;
  OSRSetPROJSearchPaths(to_list({folder}).List());
  CPLSetConfigOption("GDAL_DATA", folder.c_str());
  CPLSetConfigOption("GDAL_DRIVER_PATH", (folder / "plugins").c_str());

  // The bundled curl would look for certificates at the path used on its build machine. The paths
  // below are those of Debian, Red Hat, SUSE and Alpine.
  if (CPLGetConfigOption("CURL_CA_BUNDLE", CPLGetConfigOption("SSL_CERT_FILE", nullptr)) != nullptr)
    return;
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (std::filesystem::exists(file, ignored)) return CPLSetConfigOption("CURL_CA_BUNDLE", file);
  }
}

// Some drivers, such as JPEG's and COG's, write their list of options when it is first asked for,
// and take no lock. Another thread would then find half a list.
void list_all_options() {
  for (int index = 0; index < GDALGetDriverCount(); ++index) {
    GDALDriverH driver = GDALGetDriver(index);
    if (item_of(driver, "IS_NON_LOADED_PLUGIN").empty())
      item_of(driver, GDAL_DMD_CREATIONOPTIONLIST);
  }
}

}  // namespace

GdalScope::GdalScope() {
  static std::once_flag registered;
  CPLPushErrorHandlerEx(on_error, this);
  CPLSetCurrentErrorHandlerCatchDebug(FALSE);
  std::call_once(registered, [&] {
    use_bundled_data();
    GDALAllRegister();
    list_all_options();
    install_bucket_readers();
    failure_.clear();  // A plug-in that fails to load is not an error of this scope.
    disk_failure_ = 0;
  });

  silence_hdf5();

  // GDAL's own threads can deadlock or corrupt data before 3.7.3, and escape --threads.
  set("GDAL_NUM_THREADS", "1");
  set("VRT_SHARED_SOURCE", "0");
  set("GDAL_TIFF_INTERNAL_MASK", "YES");
  // With either option on, GDAL would read a whole PNG at once, without verifying its checksums.
  set("GDAL_PNG_SINGLE_BLOCK", "NO");
  set("GDAL_PNG_WHOLE_IMAGE_OPTIM", "NO");
  set("GDAL_ALLOW_LARGE_LIBJPEG_MEM_ALLOC", "YES");  // The plan counts that memory.
  // halotile encodes the blocks of a TIFF that GDAL creates, and uses the native byte order.
  set("GDAL_TIFF_ENDIANNESS", "NATIVE");
  for (const auto& [key, value] : kDefaults) {
    if (CPLGetConfigOption(key, nullptr) == nullptr) set(key, value);
  }
  errno = 0;
}

GdalScope::~GdalScope() {
  for (const auto& [key, value] : std::views::reverse(replaced_)) {
    CPLSetThreadLocalConfigOption(key, value ? value->c_str() : nullptr);
  }
  CPLPopErrorHandler();
}

void GdalScope::set(const char* key, const std::string& value) {
  const char* previous = CPLGetThreadLocalConfigOption(key, nullptr);
  replaced_.emplace_back(key,
                         previous != nullptr ? std::optional<std::string>(previous) : std::nullopt);
  CPLSetThreadLocalConfigOption(key, value.c_str());
}

void GdalScope::check(const std::string& what, bool succeeded) const {
  if (disk_failure_ != 0) throw PathError(disk_failure_, "{}: {}", what, reason());
  if (failed() || !succeeded) throw JobError("{}: {}", what, reason());
}

void CPL_STDCALL GdalScope::on_error(CPLErr level, CPLErrorNum /*number*/, const char* message) {
  const int cause = errno;
  auto& scope = *static_cast<GdalScope*>(CPLGetErrorHandlerUserData());
  if (level >= CE_Failure && !scope.failed()) {
    scope.disk_failure_ = is_disk_failure(cause) ? cause : 0;
    scope.failure_ = is_disk_failure(cause) ? describe_errno(cause) : as_clause(message);
  }
  if (level == CE_Warning && scope.warnings_.size() < kMaxWarnings) {
    scope.warnings_.push_back(as_clause(message));
  }
}

void CloseDataset::operator()(GDALDatasetH dataset) const { GDALClose(dataset); }

std::string converted_space_of(GDALDatasetH dataset) {
  const std::string space = item_of(dataset, "SOURCE_COLOR_SPACE", "IMAGE_STRUCTURE");
  return space == "YCbCr" || space == "RGB" ? "" : space;
}

Dataset try_to_open(const std::string& name) {
  if (const std::optional<ZarrName> array = ZarrName::parse(name)) return array->open();
  const std::string path = readable_name(name);
  Dataset dataset(
      GDALOpenEx(path.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, nullptr, nullptr, nullptr));
  const auto reopen =
      dataset ? format_of(driver_of(dataset.get())).reading.open_unconverted : nullptr;
  if (reopen != nullptr && !converted_space_of(dataset.get()).empty()) dataset.reset(reopen(path));
  return dataset;
}

Dataset open_dataset(const std::string& path) {
  Dataset dataset;
  with_retries({path}, [&] {
    const GdalScope gdal;
    dataset = try_to_open(path);
    if (!dataset) throw_unopened(path, gdal);
    if (gdal.reason().starts_with("libjpeg: ")) {
      throw DamageError(
          "{}: its header is damaged ({}); to read it all the same, set "
          "GDAL_ERROR_ON_LIBJPEG_WARNING=FALSE",
          path, gdal.reason());
    }
  });
  return dataset;
}

Size size_of_dataset(GDALDatasetH dataset) {
  return {GDALGetRasterXSize(dataset), GDALGetRasterYSize(dataset)};
}

Size block_of(GDALRasterBandH band) {
  int width = 0;
  int height = 0;
  GDALGetBlockSize(band, &width, &height);
  return {std::max(width, 1), std::max(height, 1)};
}

std::string driver_of(GDALDatasetH dataset) {
  GDALDriverH driver = GDALGetDatasetDriver(dataset);
  return driver != nullptr ? GDALGetDriverShortName(driver) : "";
}

std::vector<std::string> files_of(GDALDatasetH dataset) {
  const CPLStringList files(GDALGetFileList(dataset));
  return to_strings(files.List());
}

std::string item_of(GDALMajorObjectH object, const char* key, const char* domain) {
  const char* value = GDALGetMetadataItem(object, key, domain);
  return value != nullptr ? value : "";
}

std::optional<PixelType> type_of(GDALRasterBandH band) {
  const GDALDataType type = GDALGetRasterDataType(band);
  if (GDALDataTypeIsComplex(type) != 0) return std::nullopt;
  const int bits = 8 * GDALGetDataTypeSizeBytes(type);
  if (GDALDataTypeIsFloating(type) != 0) return bits > 32 ? PixelType::float64 : PixelType::float32;
  bool is_signed = GDALDataTypeIsSigned(type) != 0;
#if GDAL_VERSION_NUM < GDAL_COMPUTE_VERSION(3, 7, 0)
  is_signed = is_signed || item_of(band, "PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE";
#endif
  return pixel_type_named(fmt::format("{}int{}", is_signed ? "" : "u", bits));
}

GDALDataType gdal_type(PixelType type) {
#if GDAL_VERSION_NUM < GDAL_COMPUTE_VERSION(3, 7, 0)
  constexpr GDALDataType kInt8 = GDT_Byte;
#else
  constexpr GDALDataType kInt8 = GDT_Int8;
#endif
  constexpr std::array kTypes = {GDT_Byte,  kInt8,      GDT_UInt16, GDT_Int16,   GDT_UInt32,
                                 GDT_Int32, GDT_UInt64, GDT_Int64,  GDT_Float32, GDT_Float64};
  return kTypes.at(static_cast<size_t>(type));
}

std::optional<PixelValue> nodata_of(GDALRasterBandH band) {
  int present = 0;
  PixelValue value = 0;
  switch (GDALGetRasterDataType(band)) {
    case GDT_Int64:
      value = GDALGetRasterNoDataValueAsInt64(band, &present);
      break;
    case GDT_UInt64:
      value = GDALGetRasterNoDataValueAsUInt64(band, &present);
      break;
    default:
      value = GDALGetRasterNoDataValue(band, &present);
  }
  return present != 0 ? std::optional(value) : std::nullopt;
}

void set_nodata(GDALRasterBandH band, PixelValue value) {
  switch (GDALGetRasterDataType(band)) {
    case GDT_Int64:
      GDALSetRasterNoDataValueAsInt64(band, static_cast<std::int64_t>(value));
      break;
    case GDT_UInt64:
      GDALSetRasterNoDataValueAsUInt64(band, static_cast<std::uint64_t>(value));
      break;
    default:
      GDALSetRasterNoDataValue(band, static_cast<double>(value));
  }
}

std::vector<std::string> to_strings(CSLConstList list) {
  std::vector<std::string> strings;
  for (; list != nullptr && *list != nullptr; ++list) strings.emplace_back(*list);
  return strings;
}

CPLStringList to_list(const std::vector<std::string>& strings) {
  CPLStringList list;
  for (const std::string& string : strings) list.AddString(string.c_str());
  return list;
}

// A VRT's source may be a bare URL. It is streamed, since its server may serve only whole files.
VsiFile::VsiFile(const std::string& path)
    : file_(VSIFOpenL(
                (is_bare_url(path) ? "/vsicurl_streaming/" + path : readable_name(path)).c_str(),
                "rb"),
            VSIFCloseL) {
  if (file_) return;
  if (const std::string failure = take_bucket_failure(); !failure.empty())
    throw JobError("{}", failure);
  if (errno != 0) throw_path_error(errno, path, "opened");
  throw JobError("{}: cannot be opened: GDAL finds no such file", path);
}

std::uint64_t VsiFile::size() const {
  VSIFSeekL(handle(), 0, SEEK_END);
  return VSIFTellL(handle());
}

size_t VsiFile::read(std::uint64_t offset, std::span<std::byte> into) const {
  if (VSIFSeekL(handle(), offset, SEEK_SET) != 0) return 0;
  return VSIFReadL(into.data(), 1, into.size(), handle());
}

std::string VsiFile::read(std::uint64_t offset, size_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(read(offset, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

std::string gdal_version() { return GDALVersionInfo("RELEASE_NAME"); }

void GdalCacheClaim::set(size_t bytes) {
  static std::mutex mutex;
  static size_t total = 0;
  if (!active_) return;
  const std::scoped_lock lock(mutex);
  total += bytes - std::exchange(bytes_, bytes);
  GDALSetCacheMax64(static_cast<GIntBig>(std::max(total, 1_MiB)));
}

}  // namespace halotile
