// A lane on the thread that borrows it.
#include "core/host_buffer.h"
#include "tiling/lane.h"

namespace halotile {
namespace {

class CpuLane final : public Lane {
 public:
  explicit CpuLane(const TileNeeds& needs)
      : input_(needs.input_bytes), output_(needs.output_bytes), work_(needs.cpu_work_bytes) {}

  std::byte* input() const override { return input_.data(); }
  std::byte* output() const override { return output_.data(); }

  GpuSpan run(const TileProgram& program, const StoredTile& from, const Census& census,
              const StoredTile& to) override {
    program.run(from, census, to, work_.data(), Queue{});
    return {};
  }

 private:
  HostBuffer input_;
  HostBuffer output_;
  HostBuffer work_;
};

}  // namespace

std::unique_ptr<Lane> make_cpu_lane(const TileNeeds& needs) {
  return std::make_unique<CpuLane>(needs);
}

}  // namespace halotile
