// A lane on a CUDA stream. While one lane's tile is in its kernels, others' cross the bus.
#include "core/cuda.h"
#include "core/error.h"
#include "tiling/lane.h"

namespace halotile {
namespace {

size_t aligned(size_t bytes) { return round_up(static_cast<int64_t>(bytes), 256); }

class GpuLane final : public Lane {
 public:
  GpuLane(int gpu, int number, const TileNeeds& needs, std::shared_ptr<Event> origin,
          Timeline& timeline)
      : gpu_(gpu),
        number_(number),
        output_offset_(aligned(needs.input_bytes)),
        work_offset_(output_offset_ + aligned(needs.output_bytes)),
        memory_(work_offset_ + needs.gpu_work_bytes),
        pinned_(work_offset_),
        origin_(std::move(origin)),
        timeline_(timeline) {
    if (number > 0) return;
    origin_->record(stream_.queue());
    origin_->wait();
  }

  std::byte* input() const override { return pinned_.data(); }
  std::byte* output() const override { return pinned_.data() + output_offset_; }

  void run(const TileProgram& program, const StoredTile& from, const Census& census,
           const StoredTile& to) override {
    select_gpu(gpu_);
    const Queue queue = stream_.queue();
    const StoredTile gpu_from{from.encoding, memory_.data(), from.rect};
    const StoredTile gpu_to{to.encoding, memory_.data() + output_offset_, to.rect};

    begin_.record(queue);
    upload(gpu_from.data, from.data, from.bytes(), queue);
    uploaded_.record(queue);
    program.run(gpu_from, census, gpu_to, memory_.data() + work_offset_, queue);
    computed_.record(queue);
    download(to.data, gpu_to.data, to.bytes(), queue);
    end_.record(queue);
    end_.wait();

    timeline_.add({gpu_, number_, begin_.seconds_since(*origin_), uploaded_.seconds_since(*origin_),
                   computed_.seconds_since(*origin_), end_.seconds_since(*origin_)});
  }

 private:
  int gpu_;
  int number_;
  size_t output_offset_;
  size_t work_offset_;
  GpuBuffer memory_;
  PinnedBuffer pinned_;
  Stream stream_;
  Event begin_;
  Event uploaded_;
  Event computed_;
  Event end_;
  std::shared_ptr<Event> origin_;
  Timeline& timeline_;
};

}  // namespace

void start_gpu_lanes(int gpu, int streams, const TileNeeds& needs, Timeline& timeline,
                     const std::function<void(std::unique_ptr<Lane>)>& hand_over) {
  select_gpu(gpu);
  const auto origin = std::make_shared<Event>();
  for (int number = 0; number < streams; ++number) {
    try {
      hand_over(std::make_unique<GpuLane>(gpu, number, needs, origin, timeline));
    } catch (const GpuError&) {
      if (number == 0) throw;
      return;
    }
  }
}

}  // namespace halotile
