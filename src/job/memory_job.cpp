#include "src/job/memory_job.h"

namespace halotile {
namespace {

class MemoryDestination final : public Destination, BlockSink {
 public:
  MemoryDestination(const Rect& region, const Encoding& encoding, const MemoryTerms& terms,
                    std::shared_ptr<MemoryImage>& result)
      : result_(result) {
    const Grid blocks{region, region.size().clipped({256, 256})};
    needs_.blocks = {.grid = blocks,
                     .encoding = encoding,
                     .buffer_bytes = encoding.bytes(blocks.cell),
                     .fixed_bytes = terms.counted ? encoding.bytes(region.size()) : 0};
    needs_.holds_values = !terms.encoding;
  }

  const Needs& needs() const override { return needs_; }

  void describe(Summary& summary) const override {
    summary.format = kMemoryDriver;
    summary.size = layout().grid.area.size();
    summary.bands = layout().encoding.planes();
    summary.type = layout().encoding.type;
  }

  BlockSink& begin(const std::string& /*record*/, const Control& /*control*/) override {
    result_ = std::make_shared<MemoryImage>(layout().encoding, layout().grid.area);
    return *this;
  }

  void finish(const Control& /*control*/) override {}

 private:
  const BlockLayout& layout() const override { return needs_.blocks; }
  void encode(Block& block) override {
    copy_overlap(block.pixels.values(), result_->tile().values());
    copy_overlap(block.pixels.masks(), result_->tile().masks());
  }
  void write(const Block& /*block*/) override {}

  Needs needs_;
  std::shared_ptr<MemoryImage>& result_;
};

Encoding encoding_in_memory(const Input& input, const Result& result, const Options& options) {
  Encoding encoding = encoding_for(input, result, options.output.type.value_or(result.type));
  const int masks = input.layers.encoding.masks;
  encoding.masks = masks > 1 ? encoding.bands() : masks;
  if (result.has_any_value) encoding.masks = std::max(encoding.masks, 1);
  return encoding;
}

}  // namespace

std::unique_ptr<Destination> memory_destination(const Options& options, const BoundRecipe& bound,
                                                const MemoryTerms& terms, MemoryResult& result) {
  const ImageShape& shape = bound.result();
  result.is_derived = shape.derived;
  const Rect region =
      terms.window ? *terms.window : region_of(options, shape.size, bound.input.path);
  if (const std::optional<PointRule> rule = bound.recipe.points()) {
    return point_list_destination(shape.size, region, *rule, terms.least_greatest, result.points);
  }
  const Encoding encoding =
      terms.encoding ? *terms.encoding
                     : encoding_in_memory(bound.input, result_of(shape, region, {}), options);
  return std::make_unique<MemoryDestination>(region, encoding, terms, result.image);
}

MemoryResult render_to_memory(Session& session, const BoundRecipe& bound,
                              const MemoryTerms& terms) {
  MemoryResult result;
  result.summary =
      render(session, bound, *memory_destination(session.options(), bound, terms, result));
  return result;
}

MemoryResult run_in_memory(const Recipe& recipe, Input input, const Options& options) {
  Session session(options);
  MemoryResult result;
  const PreparedJob job = prepare(session, recipe, std::move(input), [&](const BoundRecipe& bound) {
    return memory_destination(options, bound, {}, result);
  });
  result.summary = render(session, job.bound, *job.destination);
  return result;
}

}  // namespace halotile
