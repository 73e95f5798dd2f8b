#include "src/apply/user_step.h"

#include <algorithm>
#include <random>

#include "core/error.h"
#include "io/read/memory_image.h"
#include "src/apply/user_stage.h"
#include "src/job/render.h"

namespace halotile {
namespace {

constexpr double kWidestHalo = 8192;

std::vector<Parameter> parameters_for(const std::string& version) {
  using enum Parameter::Kind;
  return {{.name = "version", .kind = choice, .choices = {version}},
          {.name = "halo", .kind = integer, .highest = kWidestHalo},
          {.name = "feather", .kind = flag, .default_text = "no"},
          {.name = "derived", .kind = flag, .default_text = "no"},
          {.name = "result-bands",
           .kind = integer,
           .lowest = 1,
           .highest = kMaxBands,
           .default_text = kAuto},
          {.name = "result-type",
           .kind = choice,
           .choices = {kPixelTypeNames.begin(), kPixelTypeNames.end()},
           .default_text = kAuto}};
}

ResultKind kind_in(const Arguments& arguments) {
  const auto* name = std::ranges::find(kPixelTypeNames, arguments.text("result-type"));
  return {arguments.integer("result-bands"),
          static_cast<PixelType>(name - kPixelTypeNames.begin())};
}

class Nowhere final : public Destination, BlockSink {
 public:
  explicit Nowhere(const Rect& region) {
    const Grid blocks{region, region.size().clipped({512, 512})};
    const Encoding encoding = Encoding::working(1, false);
    needs_.blocks = {blocks, encoding, encoding.bytes(blocks.cell)};
  }

  const Needs& needs() const override { return needs_; }
  void describe(Summary& /*summary*/) const override {}
  BlockSink& begin(const std::string& /*record*/, const Control& /*control*/) override {
    return *this;
  }
  void finish(const Control& /*control*/) override {}

 private:
  const BlockLayout& layout() const override { return needs_.blocks; }
  void encode(Block& /*block*/) override {}
  void write(const Block& /*block*/) override {}

  Needs needs_;
};

// Begins the job, and ends it as soon as the function has a result. So the function sees a real
// tile, on the real device. Returns nothing if no tile has a valid pixel.
std::optional<ResultKind> find_result_kind(const UserFunction& function, Input input,
                                           Options options) {
  struct Found : std::exception {};
  std::optional<ResultKind> found;
  UserFunction trial = function;
  trial.derived = true;
  trial.call = [&](const UserTile& tile, const UserFunction::Room& /*room*/) {
    function.call(tile, [&](const ResultKind& kind) -> RawPlanes {
      found = kind;
      throw Found();
    });
  };
  const Operation trying{.name = "apply",
                         .make_stages = [&](const Arguments& /*none*/, const ImageShape& shape) {
                           return Stages{user_stage(trial, {1}, shape)};
                         }};
  input.to_verify.clear();  // The job itself does that.
  options.on_progress = {};
  options.on_warning = {};
  options.dry_run = false;
  options.threads = 1;  // So only one tile is begun.
  Session session(options);
  Nowhere nowhere(region_of(options, input.size, input.path));
  try {
    render(session, bind(session, {{{&trying}}, true}, std::move(input)), nowhere);
  } catch (const Found&) {  // NOLINT(bugprone-empty-catch)
  }
  return found;
}

// Returns an image of zeros with the size, bands and type of `input`.
Input blank_like(const Input& input) {
  static constexpr std::uint64_t kZero = 0;
  const Encoding& own = input.layers.encoding;
  const StridedPlanes zeros{reinterpret_cast<const std::byte*>(&kZero), input.size, own.type,
                            own.bands()};
  Layers layers{{.type = own.type}, {make_memory_reader(zeros)}};
  layers.encoding.nodata.resize(own.bands());
  return input_in_memory(input.path, input.size, std::move(layers), false);
}

}  // namespace

UserStep::UserStep(UserFunction function, Options options, std::function<Input()> open)
    : function_(std::move(function)), options_(std::move(options)), open_(std::move(open)) {
  if (options_.halo) throw UsageError("apply: give the halo with the function, and not as a flag");
  if (function_.feather && function_.halo < 2)
    throw UsageError("apply: --feather blends within the halo, so give a --halo of 2 or more");
  // The function has to know which kind of memory it gets.
  if (options_.device == "auto") options_.device = "cpu";
  if (function_.version.empty()) {
    options_.keeps_work = false;
    std::random_device chance;
    function_.version = fmt::format("none-{:08x}{:08x}", chance(), chance());
  }
  operation_ = {.name = "apply",
                .parameters = parameters_for(function_.version),
                .settle =
                    [this](Arguments& arguments, Survey& /*survey*/) {
                      if (!arguments.is_auto("result-type")) return;
                      const ResultKind kind = result_kind();
                      arguments.choose("result-bands", kind.bands);
                      arguments.choose("result-type", std::string(name_of(kind.type)).c_str());
                    },
                .make_stages =
                    [this](const Arguments& arguments, const ImageShape& input) {
                      return Stages{user_stage(function_, kind_in(arguments), input)};
                    }};
  const auto spelled = [](bool flag) { return flag ? "yes" : "no"; };
  recipe_.append(make_step(operation_, {{"version", function_.version},
                                        {"halo", std::to_string(function_.halo)},
                                        {"feather", spelled(function_.feather)},
                                        {"derived", spelled(function_.derived)}}));
}

ResultKind UserStep::result_kind() {
  std::optional<ResultKind>& known = function_.result;
  if (!known) {
    const Input input = open_();
    known = find_result_kind(function_, input, options_);
    if (!known) known = find_result_kind(function_, blank_like(input), options_);
  }
  const ResultKind kind = known.value();
  const PixelType stored = options_.output.type.value_or(kind.type);
  if (stored != kind.type && exceeds_float32(stored) && exceeds_float32(kind.type)) {
    throw UsageError(
        "--type {}: the result would pass through float32; convert it from {} in the function",
        name_of(stored), name_of(kind.type));
  }
  if (kind.bands < 1 || kind.bands > kMaxBands) {
    throw UsageError("the function's result has {} bands, and must have from 1 to {}", kind.bands,
                     kMaxBands);
  }
  return kind;
}

}  // namespace halotile
