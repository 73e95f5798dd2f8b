#include "src/job/survey_chunks.h"

#include <algorithm>
#include <cstring>

#include "core/bytes.h"

namespace halotile {

// A sequential reader would decode from the top again for any chunk that is missing, so it needs
// room for them all, and for itself.
size_t SurveyChunks::bytes_for(size_t chunks) const {
  const size_t each = layout_.chunk_bytes() + 4_KiB;
  if (!layout_.sequential || chunks == 0) return chunks * each;
  return layout_.grid.count() * each + layout_.fixed_bytes + layout_.thread_bytes;
}

void SurveyChunks::drop_all() {
  kept_.clear();
  keeps_ = false;
  reader_->release();
}

size_t SurveyChunks::limit_to(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  limit_ = bytes;
  if (bytes_for(kept_.size()) > limit_) drop_all();
  return keeps_ ? std::min(limit_, bytes_for(layout_.grid.count())) : bytes_for(kept_.size());
}

void SurveyChunks::end_survey() {
  const std::scoped_lock lock(mutex_);
  keeps_ = is_surveying_ = false;
}

void SurveyChunks::read(const RawPlanes& chunk) {
  const int64_t index = layout_.grid.index_of(chunk.rect);
  std::unique_lock lock(mutex_);
  if (const auto found = kept_.find(index); found != kept_.end()) {
    const std::shared_ptr<const HostBuffer> buffer = found->second;
    if (!is_surveying_) kept_.erase(found);
    lock.unlock();
    std::memcpy(chunk.data, buffer->data(), chunk.bytes());
    return;
  }
  lock.unlock();
  reader_->read(chunk);
  lock.lock();
  if (!keeps_ || bytes_for(kept_.size() + 1) > limit_) return;
  const auto buffer = std::make_shared<HostBuffer>(chunk.bytes());
  std::memcpy(buffer->data(), chunk.data, chunk.bytes());
  kept_[index] = buffer;
}

void SurveyChunks::release() {
  const std::scoped_lock lock(mutex_);
  if (!is_surveying_) return drop_all();
  // A sequential reader keeps its place, where the pass will go on.
  if (!layout_.sequential || kept_.empty()) reader_->release();
}

}  // namespace halotile
