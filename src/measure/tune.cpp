#include "src/measure/tune.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <atomic>

#include "core/error.h"
#include "io/disk/work_folder.h"
#include "src/job/run.h"
#include "src/survey/line_search.h"

namespace halotile {
namespace {

// The search stays within this factor of its starting value.
constexpr double kLeeway = 4096;

// Presents the pixels of a window's output at their position in the whole image.
class PlacedReader final : public ChunkReader {
 public:
  PlacedReader(std::shared_ptr<ChunkReader> reader, const Rect& place)
      : reader_(std::move(reader)), place_(place) {}

  ChunkLayout layout() const override {
    ChunkLayout layout = reader_->layout();
    layout.grid.area = place_;
    return layout;
  }
  void read(const RawPlanes& chunk) override {
    reader_->read(
        {chunk.data, chunk.rect.translated(-place_.x, -place_.y), chunk.type, chunk.count});
  }
  void release() override { reader_->release(); }

 private:
  std::shared_ptr<ChunkReader> reader_;
  Rect place_;
};

size_t step_to_tune(const Recipe& recipe) {
  std::vector<size_t> with_strength;
  std::vector<size_t> open;
  for (size_t i = 0; i < recipe.steps.size(); ++i) {
    const Step& step = recipe.steps[i];
    if (!step.operation->strength) continue;
    with_strength.push_back(i);
    const Arguments arguments = step.arguments();
    const std::string name = step.operation->strength(arguments).parameter;
    if (!step.given.contains(name) || arguments.is_auto(name)) open.push_back(i);
  }
  if (with_strength.empty()) throw UsageError("tune: no step of the recipe has a weight to tune");
  if (with_strength.size() == 1) return with_strength[0];
  if (open.size() == 1) return open[0];
  throw UsageError("tune: {} steps have a weight; give it to all but the one to tune",
                   with_strength.size());
}

std::filesystem::path unique_name(const Options& options) {
  static std::atomic<int> count = 0;
  const std::filesystem::path folder = options.scratch.empty()
                                           ? std::filesystem::temp_directory_path()
                                           : std::filesystem::path(options.scratch);
  return folder / fmt::format("tune-{}-{}", getpid(), count++);
}

Options for_attempts(Options options) {
  options.output = {
      .creation_options = {"COMPRESS=NONE"}, .type = options.output.type, .overwrite = true};
  return options;
}

class Tuner {
 public:
  Tuner(const Recipe& recipe, const std::string& input, std::string truth, Options options)
      : step_(step_to_tune(recipe)),
        truth_(std::move(truth)),
        options_(for_attempts(std::move(options))),
        tuning_{.input = compare(truth_, input, options_)},
        folder_(unique_name(options_)),
        session_(options_) {
    const BoundRecipe bound =
        prepare_file(session_, recipe, open_input(input, options_.input), {folder_.staging()})
            .bound;
    input_ = bound.input;
    tuning_.recipe = bound.recipe;
    tuning_.warnings = bound.warnings;
  }

  Tuning run() && {
    const Step& step = tuning_.recipe.steps[step_];
    const Arguments arguments = step.arguments();
    const Strength strength = step.operation->strength(arguments);
    tuning_.parameter = strength.parameter;
    const Parameter& parameter =
        *std::ranges::find(step.operation->parameters, strength.parameter, &Parameter::name);
    const bool is_per_band = parameter.kind == Parameter::Kind::per_band;
    const size_t bands = is_per_band ? tuning_.input.band_errors.size() : 1;
    std::vector<double> start = arguments.per_band(tuning_.parameter, static_cast<int>(bands));
    std::ranges::replace(start, 0, is_per_band ? rounded(std::max(tuning_.input.rmse, 1e-30)) : 1);

    // Each search looks for a factor on the starting value. Bands that are restored separately have
    // a search each, and every attempt advances all the searches.
    const bool coupled = strength.couples_bands;
    std::vector<LineSearch> searches(
        coupled ? 1 : bands,
        LineSearch({.lowest = 1 / kLeeway, .highest = kLeeway, .refinements = 3}));
    const auto values = [&] {
      std::vector<double> scaled = start;
      for (size_t band = 0; band < bands; ++band) {
        const LineSearch& search = searches[coupled ? 0 : band];
        scaled[band] =
            rounded(std::min(parameter.highest, scaled[band] * (search.done() ? search.best_tried()
                                                                              : search.value())));
      }
      return scaled;
    };
    while (!std::ranges::all_of(searches, &LineSearch::done)) {
      const Comparison score = attempt(values()).score;
      for (size_t i = 0; i < searches.size(); ++i) {
        if (!searches[i].done()) searches[i].tell(coupled ? score.rmse : score.band_errors[i]);
      }
    }
    tuning_.best = attempt(values());
    return std::move(tuning_);
  }

 private:
  Tuning::Attempt attempt(std::vector<double> values) {
    if (std::ranges::count(values, values[0]) == std::ssize(values)) values.resize(1);
    Step& step = tuning_.recipe.steps[step_];
    step.given[tuning_.parameter] = (step.values[tuning_.parameter] = values).spelled();
    const auto earlier = std::ranges::find(tuning_.attempts, values, &Tuning::Attempt::values);
    if (earlier != tuning_.attempts.end()) return *earlier;

    Session session(session_, options_);
    const std::string path = folder_.staging();
    const BoundRecipe bound = bind(session, tuning_.recipe, input_);
    const Summary made = render_to_file(session, bound, file_destination(path, options_, bound),
                                        {.path = path, .identity = {"an attempt"}, .record = ""});
    if (tuning_.attempts.empty())
      std::ranges::copy(made.warnings, std::back_inserter(tuning_.warnings));
    options_.on_warning = {};  // Later attempts would only repeat the same warnings.

    Input truth = open_input(truth_, options_.input);
    Input result = open_input(folder_.staging(), {.all_valid = options_.input.all_valid});
    if (options_.window) {
      result.size = truth.size;
      result.to_verify.clear();
      for (auto& reader : result.layers.readers)
        reader = std::make_shared<PlacedReader>(reader, *options_.window);
    }
    return tuning_.attempts.emplace_back(
        Tuning::Attempt{values, compare(std::move(truth), std::move(result), options_)});
  }

  size_t step_;
  std::string truth_;
  Options options_;
  Tuning tuning_;
  WorkFolder folder_;
  Session session_;
  Input input_;
};

}  // namespace

Tuning tune(const Recipe& recipe, const std::string& input, const std::string& truth,
            const Options& options) {
  return Tuner(recipe, input, truth, options).run();
}

}  // namespace halotile
