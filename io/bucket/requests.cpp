#include "io/bucket/requests.h"

#include <cpl_conv.h>
#include <cpl_time.h>
#include <cpl_vsi.h>
#include <cpl_vsi_error.h>
#include <fcntl.h>

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <random>

#include "core/bytes.h"
#include "core/error.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"

namespace halotile {
namespace {

// Why an attempt failed, or nothing if it succeeded.
using Setback = std::optional<std::string>;

[[noreturn]] void throw_store_error(const std::string& path, const char* action,
                                    const std::string& reason) {
  // A reply that GDAL could not parse may repeat the request, with its token.
  throw JobError("{}: cannot be {}: {}", shown_name(readable_name(path)), action,
                 reason.find('<') == std::string::npos ? reason : "the store refuses it");
}

// Calls `attempt` until it succeeds, with waits that double. GDAL's own repeats cover only some
// requests and no dropped connection, so they are turned off, and its settings apply here.
void persist(const std::string& path, const char* action,
             const std::function<Setback(GdalScope&)>& attempt, const std::stop_token& stop = {}) {
  for (int failures = 0;; ++failures) {
    GdalScope gdal;
    const double repeats = CPLAtof(CPLGetConfigOption("GDAL_HTTP_MAX_RETRY", "0"));
    const double delay = CPLAtof(CPLGetConfigOption("GDAL_HTTP_RETRY_DELAY", "0"));
    gdal.set("GDAL_HTTP_MAX_RETRY", "0");
    const Setback setback = attempt(gdal);
    if (!setback) return;
    VSICurlPartialClearCache(path.c_str());  // GDAL remembers a failed object as missing.
    if (failures >= repeats) throw_store_error(path, action, *setback);

    std::random_device random;
    const double jitter = std::uniform_real_distribution(0.5, 1.5)(random);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(
        lock, stop,
        std::chrono::duration<double>(std::min(std::ldexp(delay, failures), 30.0) * jitter),
        [] { return false; });
    throw_if_stopped(stop);
  }
}

bool mentions(const std::string& text, const char* part) { return text.find(part) != text.npos; }

std::optional<ObjectList> list_once(const std::string& folder, const ListingTerms& terms) {
  GdalScope gdal;
  // An archived object is to fail by name, not to be left out in silence.
  gdal.set("CPL_VSIL_CURL_IGNORE_GLACIER_STORAGE", "NO");
  const CPLStringList options =
      to_list({"PREFIX=" + terms.prefix, fmt::format("MAXFILES={}", terms.most)});
  const std::unique_ptr<VSIDIR, decltype(&VSICloseDir)> listing(
      VSIOpenDir(folder.c_str(), terms.deep ? -1 : 0, options.List()), VSICloseDir);
  if (!listing) return std::nullopt;
  ObjectList objects;
  while (terms.most == 0 || std::ssize(objects) < terms.most) {
    const VSIDIREntry* entry = VSIGetNextDirEntry(listing.get());
    if (entry == nullptr) break;
    std::string name = entry->pszName;
    if (name.ends_with('/')) name.pop_back();
    std::string tag = CSLFetchNameValueDef(entry->papszExtra, "ETag", "");
    if (!tag.empty() && !tag.starts_with('"')) tag = fmt::format("\"{}\"", tag);
    // An object comes before a folder of the same name, and hides it.
    objects.try_emplace(name, ObjectInfo{VSI_ISDIR(entry->nMode),
                                         static_cast<int64_t>(entry->nSize), entry->nMTime, tag});
  }
  return gdal.failed() ? std::nullopt : std::optional(objects);
}

// GDAL ends a listing without a word if a later page fails. It then ends with a full page, which
// has 1,000 entries or a multiple of that, less any that GDAL merges.
bool may_be_cut_short(const ObjectList& objects, const ListingTerms& terms) {
  const auto count = std::ssize(objects);
  return count != terms.most && count > 10 && (count + 10) % 1000 <= 10;
}

std::int64_t seconds_in(const char* date) {
  std::tm time{};
  if (CPLParseRFC822DateTime(date, &time.tm_year, &time.tm_mon, &time.tm_mday, &time.tm_hour,
                             &time.tm_min, &time.tm_sec, nullptr, nullptr) == FALSE) {
    return 0;
  }
  time.tm_year -= 1900;
  time.tm_mon -= 1;
  return CPLYMDHMSToUnixTime(&time);
}

Setback ask_for_headers(const std::string& path, ObjectAnswer& answer) {
  VSIErrorReset();
  const CPLStringList headers(VSIGetFileMetadata(path.c_str(), "HEADERS", nullptr));
  const int error = VSIGetLastErrorNo();
  std::string reason = VSIGetLastErrorMsg();
  reason.erase(reason.find_last_not_of(". ") + 1);
  if (error == VSIE_AWSBucketNotFound || error == VSIE_AWSInvalidCredentials ||
      error == VSIE_AWSSignatureDoesNotMatch || mentions(reason, "Access Key")) {
    throw_store_error(path, "reached", reason);
  }
  // To a user who may not list the bucket, a missing object is a forbidden one.
  const bool is_denied = error == VSIE_AWSAccessDenied || mentions(reason, "code: 403");
  if (is_denied || error == VSIE_AWSObjectNotFound || mentions(reason, "code: 404")) {
    answer.why_none = is_denied ? "access to it is denied" : "there is no such object";
    return std::nullopt;
  }
  if (error != VSIE_None) return reason;
  // GDAL may have asked for the first bytes. An empty object has none, and gives no headers.
  const std::string range = headers.FetchNameValueDef("Content-Range", "");
  const std::string size = range.empty() ? headers.FetchNameValueDef("Content-Length", "0")
                                         : range.substr(range.rfind('/') + 1);
  answer.info = {.bytes = CPLAtoGIntBig(size.c_str()),
                 .seconds = seconds_in(headers.FetchNameValueDef("Last-Modified", "")),
                 .tag = headers.FetchNameValueDef("ETag", "")};
  return std::nullopt;
}

// S3 and Google's store show an object only once its last part has arrived.
bool write_object(const File& file, const std::string& path, GdalScope& gdal) {
  constexpr std::int64_t kMostParts = 9000;
  const std::int64_t megabytes = ceil_div(static_cast<int64_t>(file.size() / 1_MiB), kMostParts);
  for (const char* key : {"VSIS3_CHUNK_SIZE", "VSIGS_CHUNK_SIZE"})
    gdal.set(key, std::to_string(std::max<int64_t>(megabytes, 16)));
  // If reading fails, the handle is left open on purpose: closing it would publish a part.
  VSILFILE* object = VSIFOpenL(path.c_str(), "wb");
  if (object == nullptr) return false;
  std::vector<std::byte> buffer(1_MiB);
  bool is_whole = true;
  for (std::uint64_t done = 0, size = file.size(); is_whole && done < size; done += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(buffer.size(), size - done));
    file.read(done, buffer);
    is_whole = VSIFWriteL(buffer.data(), 1, buffer.size(), object) == buffer.size();
  }
  return VSIFCloseL(object) == 0 && is_whole;
}

// To Azure, GDAL writes over 4 MiB as an append blob, which is visible while it grows. Only
// VSISync() commits a list of blocks. Without threads it takes blocks of any size, and keeps this
// thread's settings.
bool sync_blob(const std::filesystem::path& file, std::uint64_t size, const std::string& path,
               GdalScope& gdal) {
  constexpr std::uint64_t kMostBlocks = 999;
  gdal.set("VSIS3_SIMULATE_THREADING", "YES");
  const CPLStringList options =
      to_list({"SYNC_STRATEGY=OVERWRITE", "NUM_THREADS=1",
               fmt::format("CHUNK_SIZE={}", std::max<std::uint64_t>(3_MiB, size / kMostBlocks))});
  return VSISync(file.c_str(), path.c_str(), options.List(), nullptr, nullptr, nullptr) != FALSE;
}

}  // namespace

std::optional<ObjectList> try_to_list(const std::string& folder, const ListingTerms& terms) {
  constexpr int kAgreeing = 8;
  constexpr int kMostListings = 50;
  std::optional<ObjectList> longest = list_once(folder, terms);
  for (int same = 1, turn = 0; longest && may_be_cut_short(*longest, terms) && same < kAgreeing;) {
    if (++turn == kMostListings) return std::nullopt;
    std::optional<ObjectList> again = list_once(folder, terms);
    if (!again || again->size() < longest->size()) continue;
    same = again->size() == longest->size() ? same + 1 : 1;
    longest = std::move(again);
  }
  return longest;
}

ObjectList list_objects(const std::string& folder, const ListingTerms& terms) {
  std::optional<ObjectList> objects;
  persist(folder, "listed", [&](GdalScope& /*gdal*/) -> Setback {
    objects = try_to_list(folder, terms);
    if (objects) return std::nullopt;
    return "it is empty, or the store refuses to list it";
  });
  return std::move(*objects);
}

ObjectAnswer ask_for_object(const std::string& path) {
  if (is_bucket_root(path)) return {ObjectInfo{.is_folder = true}};
  // A listing also finds folders, and fetches none of the object's bytes.
  const std::filesystem::path name = path;
  if (const auto objects = list_once(name.parent_path(), {.prefix = name.filename(), .most = 50})) {
    if (objects->contains(name.filename())) return {objects->at(name.filename())};
  }
  ObjectAnswer answer;
  persist(path, "reached", [&](GdalScope& /*gdal*/) { return ask_for_headers(path, answer); });
  return answer;
}

void fetch_range(const std::string& path, std::uint64_t offset, std::span<std::byte> into,
                 const std::stop_token& stop) {
  const auto attempt = [&](GdalScope& gdal) -> Setback {
    gdal.set("GDAL_DISABLE_READDIR_ON_OPEN", "YES");
    gdal.set("VSI_CACHE", "NO");
    gdal.set("GDAL_HTTP_MULTIRANGE", "PARALLEL");
    gdal.set("GDAL_HTTP_MERGE_CONSECUTIVE_RANGES", "YES");
    const std::unique_ptr<VSILFILE, decltype(&VSIFCloseL)> object(VSIFOpenL(path.c_str(), "rb"),
                                                                  VSIFCloseL);
    // GDAL merges two halves into one request. A single range would pass through its small shared
    // cache, from which other threads would push it before it was used.
    const size_t half = (into.size() + 1) / 2;
    std::array<void*, 2> places = {into.data(), into.data() + half};
    const std::array<vsi_l_offset, 2> offsets = {offset, offset + half};
    const std::array<size_t, 2> sizes = {half, into.size() - half};
    if (object && VSIFReadMultiRangeL(sizes[1] > 0 ? 2 : 1, places.data(), offsets.data(),
                                      sizes.data(), object.get()) == 0) {
      return std::nullopt;
    }
    for (const char* refusal : {"code=403", "code=404", "code=416"}) {
      if (mentions(gdal.reason(), refusal)) throw_store_error(path, "read", gdal.reason());
    }
    return gdal.failed() ? gdal.reason() : "the store does not answer";
  };
  persist(path, "read", attempt, stop);
}

void upload_object(const std::filesystem::path& file, const std::string& path) {
  const File opened(file, O_RDONLY, shown_name(readable_name(path)));
  persist(path, "written", [&](GdalScope& gdal) -> Setback {
    // GDAL can repeat one part of a large object, where an attempt here repeats them all.
    if (opened.size() > 16_MiB) gdal.set("GDAL_HTTP_MAX_RETRY", "3");
    const bool is_whole = path.starts_with("/vsiaz/") ? sync_blob(file, opened.size(), path, gdal)
                                                      : write_object(opened, path, gdal);
    if (is_whole) return std::nullopt;
    return "the store does not take it; check that the credentials may write there";
  });
}

void remove_object(const std::string& path) {
  persist(path, "removed", [&](GdalScope& /*gdal*/) -> Setback {
    if (VSIUnlink(path.c_str()) == 0 || !ask_for_object(path).info) return std::nullopt;
    return "the store keeps it; check that the credentials may delete there";
  });
}

}  // namespace halotile
