#include "io/gdal/remote.h"

#include <cpl_http.h>
#include <cpl_vsi.h>
#include <cpl_vsi_error.h>
#include <fcntl.h>

#include <algorithm>
#include <random>
#include <thread>

#include "core/error.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"

namespace halotile {
namespace {

// GDAL retries a request that gets HTTP 429 or 5xx, but not one whose connection breaks or stalls.
// These limits are for halotile's own retries of the latter. No attempt is scheduled once kPatience
// has passed, so nested retry loops do not multiply.
constexpr int kAttempts = 4;
constexpr double kPatience = 40;  // Seconds.

constexpr std::int64_t kSampleBytes = 4096;

void forget(const std::string& name) {
  const GdalScope gdal;
  VSICurlPartialClearCache(file_on_server(name).c_str());
}

// Returns whether the error is an HTTP refusal, such as 403 or 404, which a retry cannot change.
bool is_refusal(const std::string& reason) {
  return reason.find("HTTP response code: 4") != std::string::npos ||
         reason.find("HTTP error code : 4") != std::string::npos;
}

class RetryingReader final : public ChunkReader {
 public:
  RetryingReader(std::shared_ptr<ChunkReader> reader, std::vector<std::string> files)
      : reader_(std::move(reader)), files_(std::move(files)) {}

  ChunkLayout layout() const override { return reader_->layout(); }
  void release() override { reader_->release(); }

  void read(const RawPlanes& chunk) override {
    bool has_failed = false;
    with_retries(files_, [&] {
      if (std::exchange(has_failed, true)) reader_->release();  // A handle remembers its failure.
      reader_->read(chunk);
    });
  }

 private:
  std::shared_ptr<ChunkReader> reader_;
  std::vector<std::string> files_;
};

// Tests whether the server can serve parts of the file. If there is an ETag, only the start is
// read. Otherwise the start, the middle and the end are read, and their digest becomes the tag.
void read_samples(const std::string& file, ServerAnswer& answer) {
  const GdalScope gdal;
  const VsiFile opened(file);
  const std::int64_t length = std::min(kSampleBytes, answer.bytes);
  std::string samples;
  for (int i = 0; i < (answer.tag.empty() ? 3 : 1); ++i) {
    samples += opened.read(i * (answer.bytes - length) / 2, length);
    if (std::ssize(samples) == (i + 1) * length) continue;
    if (gdal.reason().starts_with("Range downloading not supported")) return;
    throw JobError("{}: cannot be read: the server has stopped sending it", file);
  }
  answer.serves_parts = true;
  if (answer.tag.empty()) answer.tag = digest(samples);
}

ServerAnswer ask_once(const std::string& file) {
  const GdalScope gdal;
  forget(file);
  VSIErrorReset();
  const CPLStringList headers(VSIGetFileMetadata(file.c_str(), "HEADERS", nullptr));
  const std::string reason = VSIGetLastErrorMsg();
  VSIStatBufL status{};
  if (!reason.empty() || VSIStatL(file.c_str(), &status) != 0) {
    const bool is_silent =
        reason.starts_with("CURL error") ||
        (reason.starts_with("HTTP response code: 5") && !reason.ends_with("501"));
    if (is_silent) throw JobError("{}: the server does not answer: {}", file, reason);
    return {};
  }
  ServerAnswer answer{status.st_size, status.st_mtime, headers.FetchNameValueDef("ETag", "")};
  if (VSI_ISREG(status.st_mode)) read_samples(file, answer);
  return answer;
}

void fetch(const std::string& url, const std::filesystem::path& path) {
  const GdalScope gdal;
  struct Receiver {
    File file;
    std::exception_ptr failure;  // Stored, since an exception cannot pass through libcurl.
  } receiver{File(path, O_WRONLY | O_CREAT | O_TRUNC, "the download of " + url + " into TMPDIR")};
  const auto receive = [](void* bytes, size_t size, size_t count, void* self) -> size_t {
    auto& [file, failure] = *static_cast<Receiver*>(self);
    try {
      file.write(file.size(), std::span(static_cast<const std::byte*>(bytes), size * count));
    } catch (...) {
      failure = std::current_exception();
      return 0;
    }
    return count;
  };
  // GDAL's retries are disabled, because a repeated request would append to the file.
  const std::unique_ptr<CPLHTTPResult, decltype(&CPLHTTPDestroyResult)> result(
      CPLHTTPFetchEx(url.c_str(), to_list({"MAX_RETRY=0"}).List(), nullptr, nullptr, receive,
                     &receiver),
      CPLHTTPDestroyResult);
  if (receiver.failure) std::rethrow_exception(receiver.failure);
  if (result && result->nStatus == 0 && result->pszErrBuf == nullptr) return;
  throw JobError("{}: cannot be downloaded: {}", url,
                 result && result->pszErrBuf != nullptr ? result->pszErrBuf : gdal.reason());
}

}  // namespace

void with_retries(const std::vector<std::string>& files, const std::function<void()>& work) {
  // Requests to a bucket are repeated where they are made.
  std::vector<std::string> remote_files;
  std::ranges::copy_if(files, std::back_inserter(remote_files), [](const std::string& file) {
    return is_remote(file) && !is_in_bucket(file) && with_bucket_urls(file) == file;
  });
  const Stopwatch watch;
  for (int attempt = 1;; ++attempt) {
    try {
      return work();
    } catch (const JobError& error) {
      if (remote_files.empty() || attempt == kAttempts || watch.seconds() > kPatience ||
          is_refusal(error.what())) {
        throw;
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(500 * attempt * attempt));
    std::ranges::for_each(remote_files, forget);
  }
}

std::shared_ptr<ChunkReader> make_retrying_reader(std::shared_ptr<ChunkReader> reader,
                                                  std::vector<std::string> remote_files) {
  return std::make_shared<RetryingReader>(std::move(reader), std::move(remote_files));
}

ServerAnswer ask_server(const std::string& name) {
  ServerAnswer answer;
  with_retries({name}, [&] { answer = ask_once(file_on_server(name)); });
  return answer;
}

Download::Download(const std::string& url)
    : folder_(std::filesystem::temp_directory_path() /
              fmt::format("download-{:x}", std::random_device()())) {
  // Keep the file's name, since some drivers use it to recognise the format.
  const std::string name = std::filesystem::path(without_credentials(url)).filename();
  path_ = folder_.result().replace_filename(name.empty() ? "image" : name);
  folder_.clear_result();
  std::filesystem::permissions(folder_.path(), std::filesystem::perms::owner_all);
  if (is_in_bucket(url)) {
    copy_to_disk(url, path_, "the download of " + url + " into TMPDIR");
  } else {
    with_retries({url}, [&] { fetch(url, path_); });
  }
}

}  // namespace halotile
