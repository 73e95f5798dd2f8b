#include "src/view/kept_chunks.h"

#include <fmt/format.h>

#include <cstring>
#include <shared_mutex>

namespace halotile::view {
namespace {

class KeepingReader final : public ChunkReader {
 public:
  KeepingReader(std::shared_ptr<ChunkReader> reader, Recent<HostBuffer>& kept, std::string name)
      : reader_(std::move(reader)),
        layout_(reader_->layout()),
        kept_(kept),
        name_(std::move(name)) {}

  ChunkLayout layout() const override { return layout_; }

  void read(const RawPlanes& chunk) override {
    const int64_t index = layout_.grid.index_of(chunk.rect);
    Held held = kept_.find(key_of(index));
    if (!held && layout_.sequential) held = decode_up_to(index);
    if (!held) {
      const std::shared_lock lock(mutex_);
      held = decode(index);
    }
    std::memcpy(chunk.data, held->data(), chunk.bytes());
  }

  // A sequential reader keeps its place, since the next job is likely to go on below it.
  void release() override {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock && !layout_.sequential) reader_->release();
  }

 private:
  using Held = Recent<HostBuffer>::Held;

  std::string key_of(int64_t index) const { return fmt::format("{} {}", name_, index); }

  Held decode(int64_t index) {
    RawPlanes chunk{nullptr, layout_.grid.at(index), layout_.type, layout_.planes};
    HostBuffer buffer(chunk.bytes());
    chunk.data = buffer.data();
    reader_->read(chunk);
    return kept_.add(key_of(index), std::move(buffer), chunk.bytes());
  }

  // The chunks on the way are decoded in any case, so they are kept too.
  Held decode_up_to(int64_t index) {
    const std::unique_lock lock(mutex_);
    Held held = kept_.find(key_of(index));
    if (held) return held;
    if (next_ > index) next_ = 0;
    while (next_ <= index) held = decode(next_++);
    return held;
  }

  std::shared_ptr<ChunkReader> reader_;
  ChunkLayout layout_;
  Recent<HostBuffer>& kept_;
  std::string name_;
  std::shared_mutex mutex_;
  int64_t next_ = 0;
};

}  // namespace

std::shared_ptr<ChunkReader> keeping_chunks(std::shared_ptr<ChunkReader> reader,
                                            Recent<HostBuffer>& kept, std::string name) {
  return std::make_shared<KeepingReader>(std::move(reader), kept, std::move(name));
}

}  // namespace halotile::view
