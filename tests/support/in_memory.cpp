#include "tests/support/in_memory.h"

#include <algorithm>
#include <cctype>

#include "kernels/simd.h"
#include "src/survey/survey.h"

namespace halotile::test {
namespace {

class MemoryReader final : public ChunkReader {
 public:
  MemoryReader(const RawPlanes& pixels, const Settings& settings)
      : pixels_(pixels),
        layout_{.grid = {pixels.rect, settings.chunk},
                .type = pixels.type,
                .planes = pixels.count,
                .sequential = settings.sequential} {
    if (settings.sequential) layout_.grid.cell.width = pixels.rect.width;
  }

  ChunkLayout layout() const override { return layout_; }

  void read(const RawPlanes& chunk) override {
    if (layout_.sequential) {
      EXPECT_GE(chunk.rect.y, next_row_) << "a sequential file was rewound";
      next_row_ = chunk.rect.bottom();
    }
    copy_overlap(pixels_, chunk);
  }

 private:
  RawPlanes pixels_;
  ChunkLayout layout_;
  int64_t next_row_ = 0;
};

class MemorySink final : public BlockSink {
 public:
  MemorySink(const Image& image, const Rect& region, Size block)
      : pixels_{&image.encoding(), image.tile().data, region},
        layout_{{region, block}, image.encoding(), image.encoding().bytes(block)},
        writes_(layout_.grid.count()) {}

  const BlockLayout& layout() const override { return layout_; }
  void encode(Block& /*block*/) override {}
  void write(const Block& block) override {
    ++writes_[layout_.grid.index_of(block.pixels.rect)];
    copy_overlap(block.pixels.values(), pixels_.values());
    copy_overlap(block.pixels.masks(), pixels_.masks());
  }

  bool each_written_once() const { return std::ranges::count(writes_, 1) == std::ssize(writes_); }

 private:
  StoredTile pixels_;
  BlockLayout layout_;
  std::vector<int> writes_;
};

ImageShape shape_of(const Image& image) {
  return {.size = image.size(),
          .bands = image.encoding().bands(),
          .type = image.encoding().type,
          .may_have_holes = true};
}

Layers layers_of(const Image& input, const Settings& settings) {
  Layers layers{input.encoding(),
                {std::make_shared<MemoryReader>(input.tile().values(), settings)}};
  if (input.encoding().masks > 0) {
    layers.readers.push_back(std::make_shared<MemoryReader>(input.tile().masks(), settings));
  }
  return layers;
}

}  // namespace

Outcome run_stages(const Stages& stages, const Image& input, const Settings& settings) {
  const Layers layers = layers_of(input, settings);
  const std::vector<Chain> chains = make_chains(stages, shape_of(input), settings.halo);
  const Rect region = settings.window.value_or(Rect::of(chains.back().output().size));

  const ImageShape& shape = chains.back().output();
  const Encoding usual = shape.derived ? Encoding::working(shape.bands, false) : input.encoding();
  Outcome outcome{Image(region.size(), settings.output.value_or(usual))};
  MemorySink sink(outcome.image, region, settings.block);
  outcome.plan = plan_job(layers, chains, sink.layout(),
                          {.memory = settings.memory,
                           .threads = settings.threads,
                           .tile = settings.tile,
                           .devices = settings.devices});
  if (outcome.plan.memory > settings.memory) return outcome;
  outcome.reports = run_job(
      layers, outcome.plan, sink,
      {.scratch = testing::TempDir(), .dispatcher = settings.dispatcher, .operation = "test"});
  EXPECT_TRUE(sink.each_written_once());
  return outcome;
}

Recipe settled(const std::string& recipe, const Image& input, const Settings& settings) {
  Survey survey(shape_of(input),
                Survey::Means{.input = layers_of(input, settings), .threads = settings.threads});
  return parse_recipe(recipe).settled(survey);
}

Stages stages_of(const std::string& recipe, const Image& input) {
  return settled(recipe, input).make_stages(shape_of(input));
}

ImageShape output_shape_of(const std::string& recipe, const Image& input) {
  return make_chains(stages_of(recipe, input), shape_of(input), {}).back().output();
}

std::vector<std::string> device_names() {
  std::vector<std::string> names = instruction_sets();
  names.emplace_back("gpu");
  return names;
}

void DeviceTest::use(const std::string& device) {
  if (device != "gpu") {
    use_instruction_set(device);
    return;
  }
  if (count_gpus().count == 0) GTEST_SKIP() << "no GPU: " << count_gpus().why_none;
  devices_ = {.cpu = false, .gpus = {0}};
}

void DeviceTest::TearDown() { use_instruction_set(""); }

Settings DeviceTest::on_device(Settings settings) const {
  settings.devices = devices_;
  return settings;
}

Image DeviceTest::apply(const std::string& recipe, const Image& input,
                        const Settings& settings) const {
  Outcome outcome = run_stages(stages_of(recipe, input), input, on_device(settings));
  EXPECT_FALSE(outcome.reports.empty()) << "the job did not fit its memory";
  return std::move(outcome.image);
}

std::string test_name(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return text;
}

}  // namespace halotile::test
