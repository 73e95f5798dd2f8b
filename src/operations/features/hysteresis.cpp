#include "src/operations/features/hysteresis.h"

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <utility>

#include "core/error.h"
#include "core/pool.h"
#include "io/disk/sparse_block.h"
#include "kernels/edges/block_edges.h"
#include "kernels/edges/marks.h"
#include "src/operations/features/component_sets.h"

namespace halotile {
namespace {

using Rim = BlockEdges::Rim;

// The scratch space holds one Record for each block, followed by the ComponentSets, and then by
// each block's strengths if those are kept.
struct Record {
  int64_t first_component;  // The number of the block's first component in the ComponentSets.
  BlockEdges edges;
};

// The leading part of a Record, which is all that joining blocks needs to read.
struct Head {
  int64_t first_component = 0;
  Rim rim{};

  int64_t component_of(std::uint16_t label) const {
    return label == Rim::kEdge ? ComponentSets::kSettledEdge
                               : first_component + label - Rim::kFirstComponent;
  }
};
static_assert(offsetof(Head, rim) == offsetof(Record, edges.rim));

int64_t most_components(const Grid& blocks) { return blocks.count() * BlockEdges::kMostComponents; }
std::uint64_t record_at(int64_t block) { return block * sizeof(Record); }

static_assert(SparseBlock::kSide == BlockEdges::kSide);
std::uint64_t strengths_at(const Grid& blocks, int64_t block) {
  return record_at(blocks.count()) + ComponentSets::bytes(most_components(blocks)) +
         block * SparseBlock::bytes(blocks.cell);
}

// Blocks with strengths are floats, and BlockEdges works on bytes.
struct StrengthBench {
  static constexpr size_t kPixels = size_t{BlockEdges::kSide} * BlockEdges::kSide;

  Plane<std::uint8_t> marks_of(const Rect& rect) { return {marks.data(), rect.width, rect}; }

  std::array<std::uint8_t, kPixels> marks{};
  SparseBlock strengths;
};

// The buffers that one thread needs to process one block.
struct BlockBench {
  Record record{};
  HostBuffer scratch{BlockEdges::scratch_bytes()};
};

class EdgeStore final : public Store, public std::enable_shared_from_this<EdgeStore> {
 public:
  EdgeStore(StoreLayout layout, const Spill& spill, Size image, int64_t min_length)
      : layout_(std::move(layout)),
        blocks_(layout_.takes.grid),
        image_(image),
        min_length_(min_length),
        space_(layout_.bytes, spill),
        sets_(space_, record_at(blocks_.count()), most_components(blocks_)) {}

  const BlockLayout& layout() const override { return layout_.takes; }

  void encode(Block& block) override {
    const RawPlanes planes = block.pixels.values();
    if (!has_strengths()) return take(planes.plane<std::uint8_t>(0).view());
    const auto bench = strength_benches_.borrow();
    const Plane<const float> marks = planes.plane<float>(0).view();
    std::ranges::transform(
        std::span(marks.data, planes.rect.area()), bench->marks.begin(), [](float value) {
          return is_valid(value) ? static_cast<std::uint8_t>(value) : mark::kHole;
        });
    take(bench->marks_of(planes.rect).view());
    bench->strengths.take(marks, planes.plane<float>(1).view());
    bench->strengths.save(space_, strengths_at(blocks_, blocks_.index_of(planes.rect)));
  }

  void write(const Block& /*block*/) override {}
  // The checksum leaves out `first_component`, which join_row() fills in later.
  std::optional<std::uint32_t> read_checksum(int64_t block) const override {
    const std::uint32_t sum =
        space_.checksum(record_at(block) + offsetof(Record, edges), sizeof(BlockEdges));
    if (!has_strengths()) return sum;
    return space_.checksum(strengths_at(blocks_, block), SparseBlock::bytes(blocks_.cell), sum);
  }
  void sync() override { space_.sync(); }

  std::shared_ptr<ChunkReader> finish(const Control& control) override {
    benches_.clear();
    strength_benches_.clear();
    for (int64_t row = 0; row < blocks_.rows(); ++row) {
      join_row(row, control.stop);
      const Rect& area = blocks_.area;
      control.report(
          {"joining edges", (blocks_.at(0, row).bottom() - area.y) * area.width, area.area()});
    }
    return std::make_shared<Reader>(shared_from_this());
  }

 private:
  class Reader final : public ChunkReader {
   public:
    explicit Reader(std::shared_ptr<EdgeStore> store) : store_(std::move(store)) {}
    ChunkLayout layout() const override { return store_->layout_.gives; }
    void read(const RawPlanes& chunk) override { store_->give(chunk); }

   private:
    std::shared_ptr<EdgeStore> store_;
  };

  bool has_strengths() const { return layout_.gives.planes > 1; }

  void take(const Plane<const std::uint8_t>& marks) {
    const auto bench = benches_.borrow();
    bench->record.edges.take(marks, image_, min_length_, bench->scratch.data());
    space_.put(record_at(blocks_.index_of(marks.rect)), bench->record);
  }

  void give(const RawPlanes& chunk) {
    if (!has_strengths()) return give(chunk.plane<std::uint8_t>(0));
    const auto bench = strength_benches_.borrow();
    give(bench->marks_of(chunk.rect));
    std::ranges::transform(std::span(bench->marks).first(chunk.rect.area()),
                           chunk.plane<float>(0).data, [](std::uint8_t value) {
                             return value == mark::kHole ? kInvalid : static_cast<float>(value);
                           });
    bench->strengths.load(space_, strengths_at(blocks_, blocks_.index_of(chunk.rect)));
    bench->strengths.give(chunk.plane<float>(1));
  }

  void give(const Plane<std::uint8_t>& chunk) {
    const auto bench = benches_.borrow();
    const Record& record = bench->record;
    space_.get(record_at(blocks_.index_of(chunk.rect)), bench->record);
    std::array<bool, BlockEdges::kMostComponents> is_edge{};
    {
      const std::scoped_lock lock(mutex_);
      for (int64_t i = 0; i < record.edges.rim.count; ++i) {
        is_edge.at(i) = sets_.is_edge(record.first_component + i, min_length_);
      }
    }
    record.edges.give(is_edge, chunk, image_, bench->scratch.data());
  }

  // Reads a block's Head. A block outside the image has an empty rim.
  Head head_of(int64_t column, int64_t row) const {
    Head head;
    if (row >= 0 && column < blocks_.columns()) {
      space_.get(record_at(row * blocks_.columns() + column), head);
    }
    return head;
  }

  void join(const Head& one, std::uint16_t its_label, const Head& other,
            std::uint16_t other_label) {
    if (its_label == Rim::kNone || other_label == Rim::kNone) return;
    sets_.unite(one.component_of(its_label), other.component_of(other_label));
  }

  void join(const Head& one, const Rim::Side& its_side, const Head& other,
            const Rim::Side& facing) {
    for (int i = 0; i < BlockEdges::kSide; ++i) {
      if (its_side[i] == Rim::kNone) continue;
      for (int j = std::max(i - 1, 0); j < std::min(i + 2, BlockEdges::kSide); ++j) {
        join(one, its_side[i], other, facing[j]);
      }
    }
  }

  // Numbers the components of each block in a row, and unites them with those that they touch in
  // the blocks to the left and above.
  void join_row(int64_t row, const std::stop_token& stop) {
    Head left;
    Head above_left;
    Head above = head_of(0, row - 1);
    for (int64_t column = 0; column < blocks_.columns(); ++column) {
      throw_if_stopped(stop);
      Head own = head_of(column, row);
      own.first_component = sets_.count();
      if (own.rim.count > 0)
        space_.put(record_at(row * blocks_.columns() + column), own.first_component);
      for (const Rim::Component& component : std::span(own.rim.components).first(own.rim.count)) {
        sets_.add(component.length, component.strong != 0);
      }
      const Head above_right = head_of(column + 1, row - 1);
      join(own, own.rim.left, left, left.rim.right);
      join(own, own.rim.top, above, above.rim.bottom);
      join(own, own.rim.top.front(), above_left, above_left.rim.bottom.back());
      join(own, own.rim.top.back(), above_right, above_right.rim.bottom.front());
      left = own;
      above_left = std::exchange(above, above_right);
    }
  }

  StoreLayout layout_;
  Grid blocks_;
  Size image_;
  int64_t min_length_;
  ScratchSpace space_;
  Pool<BlockBench> benches_{[] { return std::make_unique<BlockBench>(); }};
  Pool<StrengthBench> strength_benches_{[] { return std::make_unique<StrengthBench>(); }};
  std::mutex mutex_;
  ComponentSets sets_;
};

class Hysteresis final : public PassStore {
 public:
  Hysteresis(Size image, const Rect& extent, int64_t min_length, bool has_strengths)
      : image_(image), extent_(extent), min_length_(min_length), has_strengths_(has_strengths) {}

  StoreLayout layout(const Rect& wanted) const override {
    const Grid blocks{wanted.united(extent_).aligned(BlockEdges::kSide).clipped(Rect::of(image_)),
                      {BlockEdges::kSide, BlockEdges::kSide}};
    const Encoding encoding = has_strengths_
                                  ? Encoding::working(2, false)
                                  : Encoding{.type = PixelType::uint8, .nodata = {mark::kHole}};
    const size_t bench = sizeof(BlockBench) + BlockEdges::scratch_bytes() +
                         (has_strengths_ ? StrengthBench::kPixels + SparseBlock::memory() : 0);
    const size_t cache = ComponentSets::memory(most_components(blocks));
    return {.takes = {blocks, encoding, encoding.bytes(blocks.cell), bench, cache},
            .gives = {.grid = blocks,
                      .type = encoding.type,
                      .planes = encoding.planes(),
                      .fixed_bytes = cache,
                      .thread_bytes = bench},
            .bytes = strengths_at(blocks, has_strengths_ ? blocks.count() : 0)};
  }

  std::shared_ptr<Store> open(const StoreLayout& layout, const Spill& spill) const override {
    return std::make_shared<EdgeStore>(layout, spill, image_, min_length_);
  }

 private:
  Size image_;
  Rect extent_;
  int64_t min_length_;
  bool has_strengths_;
};

}  // namespace

std::shared_ptr<const PassStore> hysteresis(Size image, const Rect& extent, int64_t min_length,
                                            bool has_strengths) {
  return std::make_shared<Hysteresis>(image, extent, min_length, has_strengths);
}

}  // namespace halotile
