// Keeps the chunks that are decoded before a pass, for a survey or while a GPU starts, so that the
// pass need not decode them again.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "core/host_buffer.h"
#include "io/read/chunk_reader.h"

namespace halotile {

// It uses only memory that the job does not need, so no tile or refusal depends on it.
class EarlyChunks final : public ChunkReader {
 public:
  explicit EarlyChunks(std::shared_ptr<ChunkReader> reader);

  // Says how much it may hold. If it holds more, it drops everything and keeps nothing further.
  // Returns the most that it holds from now on. Nothing may be reading meanwhile.
  size_t limit_to(size_t bytes);

  // Decodes the chunks of `area` in row order, on the threads of the caller's arena, until
  // `is_time` returns true or there is no more room. The reader must not be sequential.
  void read_ahead(const Rect& area, const std::function<bool()>& is_time);

  // From now on nothing more is kept, and a kept chunk is freed once it has been read.
  void begin_pass();

  ChunkLayout layout() const override { return layout_; }
  void read(const RawPlanes& chunk) override;
  void release() override;
  double gpu_saving() const override { return reader_->gpu_saving(); }
  void decode_on(std::optional<int> gpu) override { reader_->decode_on(gpu); }

 private:
  using Room = std::shared_ptr<std::byte>;

  // Returns null if there is no room to keep the chunk, which is then not decoded.
  Room decode_and_keep(int64_t index);
  size_t bytes_for(size_t chunks) const;
  void drop_all();

  std::shared_ptr<ChunkReader> reader_;
  ChunkLayout layout_;
  std::mutex mutex_;
  // Several chunks share a buffer, since the system maps a large one much faster.
  size_t chunks_in_slab_;
  std::shared_ptr<HostBuffer> slab_;
  size_t made_ = 0;  // The chunks that were given room, freed ones included.
  std::map<int64_t, Room> kept_;
  size_t limit_ = 0;
  bool keeps_ = true;
  bool is_early_ = true;
};

}  // namespace halotile
