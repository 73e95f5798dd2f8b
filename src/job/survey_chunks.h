// Keeps the chunks that a survey has decoded, so that the pass need not decode them again.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/host_buffer.h"
#include "io/read/chunk_reader.h"

namespace halotile {

// It uses only memory that the job does not need, so no tile or refusal depends on it.
class SurveyChunks final : public ChunkReader {
 public:
  explicit SurveyChunks(std::shared_ptr<ChunkReader> reader)
      : reader_(std::move(reader)), layout_(reader_->layout()) {}

  // Says how much it may hold. If it holds more, it drops everything and keeps nothing further.
  // Returns the most that it holds from now on. Nothing may be reading meanwhile.
  size_t limit_to(size_t bytes);

  // From now on nothing more is kept, and a kept chunk is freed once it has been read.
  void end_survey();

  ChunkLayout layout() const override { return layout_; }
  void read(const RawPlanes& chunk) override;
  void release() override;

 private:
  size_t bytes_for(size_t chunks) const;
  void drop_all();

  std::shared_ptr<ChunkReader> reader_;
  ChunkLayout layout_;
  std::mutex mutex_;
  std::map<int64_t, std::shared_ptr<const HostBuffer>> kept_;
  size_t limit_ = 0;
  bool keeps_ = true;
  bool is_surveying_ = true;
};

}  // namespace halotile
