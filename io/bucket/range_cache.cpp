#include "io/bucket/range_cache.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "core/bytes.h"
#include "core/rect.h"
#include "io/disk/work_folder.h"

namespace halotile {
namespace {

constexpr std::int64_t kCachePage = 128 << 10;
constexpr std::int64_t kPagesInRange = RangeCache::kLongestRange / kCachePage;
constexpr std::uint64_t kLargestCache = 8192_MiB;

std::string version_of(const std::string& path, const ObjectInfo& info) {
  return fmt::format("{} {} {}", path, info.bytes, info.tag);
}

}  // namespace

void RangeCache::expect_whole(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  whole_.insert(path);
}

void RangeCache::start() {
  const std::filesystem::path folder = private_temp_folder();
  const std::filesystem::path path = folder / fmt::format("cache-{:x}", std::random_device()());
  file_.emplace(path, O_RDWR | O_CREAT | O_EXCL, "the cache of objects in TMPDIR");
  std::filesystem::remove(path);
  capacity_ = std::min(kLargestCache, free_disk(folder) / 8) / kCachePage;
  for (int i = 0; i < kFetchers; ++i)
    fetchers_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
}

size_t RangeCache::free_slot() {
  for (size_t tried = 0; slots_.size() >= capacity_ && tried < slots_.size(); ++tried) {
    const size_t slot = next_slot_++ % slots_.size();
    if (slots_[slot].use_count() > 1) continue;
    const auto known = pages_.find(slots_[slot]->key);
    if (known != pages_.end() && known->second.lock() == slots_[slot]) pages_.erase(known);
    return slot;
  }
  slots_.emplace_back();
  return slots_.size() - 1;
}

// Queues one request for each run of missing pages from `first` to `last`.
void RangeCache::order(const std::string& path, const ObjectInfo& info, std::int64_t first,
                       std::int64_t last, bool is_urgent) {
  const std::string version = version_of(path, info);
  last = std::min(last, (info.bytes - 1) / kCachePage);
  for (std::int64_t page = first; page <= last; ++page) {
    if (pages_.contains({version, page})) continue;
    Fetch fetch{path, info.bytes};
    const std::shared_future<void> ready = fetch.done.get_future();
    for (; page <= last && !pages_.contains({version, page}); ++page) {
      const auto made = std::make_shared<Page>(Page{{version, page}, free_slot(), ready});
      pages_[made->key] = slots_[made->slot] = made;
      fetch.pages.push_back(made);
    }
    queue_.insert(is_urgent ? queue_.begin() : queue_.end(), std::move(fetch));
    ordered_.notify_one();
  }
}

// Returns a page, which may still be on its way. The reader will go on to page `last`.
std::shared_ptr<RangeCache::Page> RangeCache::page_at(const std::string& path,
                                                      const ObjectInfo& info, std::int64_t page,
                                                      std::int64_t last) {
  const std::scoped_lock lock(mutex_);
  if (!file_) start();
  const Key key{version_of(path, info), page};
  const bool is_whole = whole_.contains(path);
  const std::int64_t first = is_whole ? page / kPagesInRange * kPagesInRange : page;
  if (!pages_.contains(key)) {
    const std::int64_t furthest = first + kPagesInRange - 1;
    order(path, info, first, is_whole ? furthest : std::min(last, furthest), true);
  }
  if (!pages_.contains(key)) order(path, info, page, page, true);  // Its slot was just reused.
  std::shared_ptr<Page> found = pages_.at(key).lock();
  for (int ahead = 1; is_whole && ahead <= kFetchers && queue_.size() < kFetchers; ++ahead) {
    const std::int64_t next = first + ahead * kPagesInRange;
    if (!pages_.contains({key.first, next}))
      order(path, info, next, next + kPagesInRange - 1, false);
  }
  return found;
}

void RangeCache::read(const std::string& path, const ObjectInfo& info, std::int64_t offset,
                      std::span<std::byte> into) {
  const std::int64_t last = (offset + std::ssize(into) - 1) / kCachePage;
  while (!into.empty()) {
    const std::shared_ptr<Page> page = page_at(path, info, offset / kCachePage, last);
    page->ready.get();
    const std::int64_t within = offset % kCachePage;
    const std::int64_t count = std::min(std::ssize(into), kCachePage - within);
    file_->read(page->slot * kCachePage + within, into.first(count));
    into = into.subspan(count);
    offset += count;
  }
}

void RangeCache::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (ordered_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
    Fetch fetch = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    try {
      const std::int64_t offset = fetch.pages.front()->key.second * kCachePage;
      std::vector<std::byte> bytes(
          std::min(std::ssize(fetch.pages) * kCachePage, fetch.end - offset));
      fetch_range(fetch.path, offset, bytes, stop);
      for (std::span<const std::byte> rest = bytes; const auto& page : fetch.pages) {
        const std::int64_t count = std::min(std::ssize(rest), kCachePage);
        file_->write(page->slot * kCachePage, rest.first(count));
        rest = rest.subspan(count);
      }
      fetch.done.set_value();
      lock.lock();
    } catch (...) {
      lock.lock();
      for (const auto& page : fetch.pages) pages_.erase(page->key);  // A later read tries again.
      fetch.done.set_exception(std::current_exception());
    }
  }
}

}  // namespace halotile
