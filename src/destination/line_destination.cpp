// The destination that turns a map of edges into lines. A line may cross any number of blocks, so
// the map waits in scratch space until it is whole.
#include "core/error.h"
#include "core/pool.h"
#include "io/write/vector_file.h"
#include "src/destination/destination.h"
#include "src/destination/line_tracer.h"
#include "src/job/record.h"
#include "tiling/checkpoints.h"

namespace halotile {
namespace {

Grid line_blocks(const Rect& region) {
  return {region, region.size().clipped({SparseBlock::kSide, SparseBlock::kSide})};
}

Destination::Needs line_needs(const VectorTarget& target, const Grid& blocks) {
  const Encoding encoding = Encoding::working(2, false);
  return {.blocks = {blocks, encoding, encoding.bytes(blocks.cell), SparseBlock::memory()},
          .commit_memory = kVectorFileMemory + LineTracer::kMemory,
          .commit_computes = true,
          // A very busy map has a line for every ten pixels.
          .most_disk = 128_KiB + blocks.area.area() / 10 * kBytesPerPoint,
          .notes = target.notes};
}

class LineDestination final : public RecordingDestination {
 public:
  // Writes the lines in `region`. The target's georeferencing is that of `placed`.
  LineDestination(VectorTarget target, const Rect& placed, const Rect& region)
      : RecordingDestination(line_needs(target, line_blocks(region)),
                             SparseBlock::bytes(line_blocks(region).cell)),
        target_(std::move(target)),
        placed_(placed) {}

  void describe(Summary& summary) const override {
    summary.format = target_.driver;
    summary.size = layout().grid.area.size();
    summary.vectors = {"line", written_};
  }

  BlockSink& begin(const std::string& record, const Control& control) override {
    record_ = record;
    return start_recording(control);
  }

  void finish(const Control& control) override {
    spare_.clear();
    VectorFile file(target_, control.checkpoints->folder(), kJobRecordItem, record_);
    const Grid& blocks = layout().grid;
    LineTracer tracer(
        {blocks.area.translated(-placed_.x, -placed_.y), blocks.cell},
        [&](int64_t index, SparseBlock& into) { into.load(records(), offset_of(index)); },
        [&](const TracedLine& line) {
          file.add_line(line.vertices, line.pixels, line.strength);
          ++written_;
        });
    int64_t pixels_done = 0;
    for (int64_t index = 0; index < blocks.count(); ++index) {
      throw_if_stopped(control.stop);
      tracer.trace(index);
      control.report({"writing lines", pixels_done += blocks.at(index).area(), blocks.area.area()});
    }
    file.finish();
  }

 private:
  void encode(Block& block) override {
    const RawPlanes values = block.pixels.values();
    const auto sparse = spare_.borrow();
    sparse->take(values.plane<float>(0).view(), values.plane<float>(1).view());
    sparse->save(records(), offset_of(layout().grid.index_of(values.rect)));
  }

  VectorTarget target_;
  Rect placed_;
  Pool<SparseBlock> spare_{[] { return std::make_unique<SparseBlock>(); }};
  std::string record_;
  int64_t written_ = 0;
};

VectorTarget line_target(const std::string& path, const Options& options, const Input& input) {
  return choose_vector_target(Geometry::lines, path, options.output, input, "edges");
}

}  // namespace

std::unique_ptr<Destination> line_destination(const std::string& path, const Options& options,
                                              const BoundRecipe& bound) {
  const Size size = bound.result().size;
  Input placed = bound.input;
  placed.description = describe_result(bound, {}).description;
  return std::make_unique<LineDestination>(line_target(path, options, placed), Rect::of(size),
                                           region_of(options, size, placed.path));
}

std::unique_ptr<Destination> sheet_line_destination(const std::string& path, const Options& options,
                                                    const Input& sheet, const Rect& place) {
  return std::make_unique<LineDestination>(line_target(path, options, sheet), place, place);
}

}  // namespace halotile
