#include "src/job/bind.h"

#include <algorithm>
#include <cmath>

#include <ranges>
#include "core/stopwatch.h"
#include "io/formats/format.h"
#include "io/gdal/gdal_process.h"
#include "src/survey/examine.h"
#include "src/survey/fill_survey.h"
#include "src/survey/survey.h"
#include "tiling/solid_fill.h"

namespace halotile {
namespace {

// Gives a survey the session's threads and memory, and records its peak memory and its warnings.
class SurveyLoan {
 public:
  SurveyLoan(Session& session, const Input& input, const std::string& subject)
      : cache_(session.options().owns_process) {
    means = {.input = input.layers,
             .control = {session.options().stop, session.options().on_progress},
             .threads = session.threads(),
             .memory = session.memory_share()};
    means.reserve = [this, &session, subject](size_t bytes, size_t gdal_cache) {
      session.check_memory(bytes, subject);
      most_memory = std::max(most_memory, bytes);
      cache_.set(gdal_cache);
    };
    means.warn = [this, &session](const Warning& warning) { session.warn(warning, warnings); };
  }

  Survey::Means means;
  size_t most_memory = 0;
  Warnings warnings;

 private:
  GdalCacheClaim cache_;
};

void link_stages(const Session& session, BoundRecipe& bound) {
  const ImageShape shape = shape_of(bound.input);
  bound.chains = make_chains(bound.recipe.make_stages(shape), shape, session.options().halo);
  if (bound.input.layers.encoding.solid_fill) bound.chains.front().margin = kSolidFillRun;
}

bool take_any_fill(BoundRecipe& bound, const Survey::Means& means) {
  Input& input = bound.input;
  const auto restores = [](const Step& step) { return step.operation->restores; };
  if (input.examined || std::ranges::none_of(bound.recipe.steps, restores)) return false;
  const std::optional<Fill> fill = find_fill(input, shape_of(input), means);
  if (!fill) return false;
  input.take_fill(*fill);
  add_warning(input.notes, "untagged-fill",
              "{} has fill of {} that no tag declares, which counts as invalid; --nodata none "
              "would take it for data",
              input.path, static_cast<double>(fill->value));
  return true;
}

std::map<std::string, std::string> own_items(const Description& description) {
  std::map<std::string, std::string> items;
  for (const auto& [key, value] : description.items()) {
    if (key.starts_with("HALOTILE_")) items[key] = value;
  }
  return items;
}

}  // namespace

bool BoundRecipe::needs_whole_image() const {
  return recipe.points() || std::ranges::any_of(chains, [](const Chain& chain) {
           return chain.pass_store() != nullptr;
         });
}

InputOptions reading_for(const Recipe& recipe, InputOptions options) {
  options.takes_intensity = !recipe.steps.empty() && recipe.steps[0].operation->takes_intensity;
  return options;
}

Input open_for(const Recipe& recipe, const std::string& name, InputOptions options) {
  options.keeps_classes = recipe.picks_values();
  return open_input(name, reading_for(recipe, options));
}

BoundRecipe bind_blind(Session& session, const Recipe& recipe, Input input) {
  BoundRecipe bound{.recipe = recipe, .input = std::move(input)};
  bound.input.ask_servers(session.options().window);
  // A file that the recipe reads is an input too, and must not be overwritten.
  std::ranges::copy(recipe.files(), std::back_inserter(bound.input.files));
  Survey blind(shape_of(bound.input));
  // An operation keeps the memory that it sets up, so check that memory only on the first binding,
  // and not in a batch.
  if (!session.in_batch() && !bound.input.examined) {
    blind.check_setup_with([&](size_t bytes) { session.check_memory(bytes, bound.input.path); });
  }
  if (!recipe.is_settled || !session.in_batch()) bound.recipe = recipe.settled(blind);
  link_stages(session, bound);
  return bound;
}

bool examine(Session& session, BoundRecipe& bound, bool keeps_digits) {
  SurveyLoan loan(session, bound.input, bound.input.path);
  loan.means.control.keeps_digits = keeps_digits;
  const bool has_fill = take_any_fill(bound, loan.means);
  const bool changed = examine(bound.input, bound.chains, loan.means) || has_fill;
  bound.survey_memory = std::max(bound.survey_memory, loan.most_memory);
  if (changed) link_stages(session, bound);
  return changed;
}

BoundRecipe bind(Session& session, const Recipe& recipe, Input input) {
  std::vector<Input> inputs;
  inputs.push_back(std::move(input));
  return bind_together(session, recipe, std::move(inputs));
}

BoundRecipe bind_together(Session& session, const Recipe& recipe, std::vector<Input> inputs) {
  BoundRecipe bound;
  for (Input& input : std::views::reverse(inputs)) {
    bound = bind_blind(session, recipe, std::move(input));
    examine(session, bound);
    input = bound.input;
  }
  if (recipe.is_settled) return bound;

  const Stopwatch watch;
  SurveyLoan loan(session, bound.input, inputs.size() > 1 ? "the shared survey" : bound.input.path);
  for (const Input& other : std::span(inputs).subspan(1))
    loan.means.more.emplace_back(other.layers, shape_of(other));
  Survey survey(shape_of(bound.input), loan.means);
  bound.recipe = recipe.settled(survey);
  link_stages(session, bound);
  bound.warnings = loan.warnings;
  bound.survey_memory = std::max(bound.survey_memory, loan.most_memory);
  bound.survey_seconds = watch.seconds();
  return bound;
}

void with_survey(Session& session, const Input& input, const std::function<void(Survey&)>& use) {
  SurveyLoan loan(session, input, input.path);
  Survey survey(shape_of(input), loan.means);
  use(survey);
}

ImageShape shape_of(const Input& input) {
  const Encoding& encoding = input.layers.encoding;
  const bool integers = !is_float(encoding.type);
  const PixelValue largest = encoding.bits > 0 ? std::ldexp(1.0L, encoding.bits) - 1
                                               : nearest_value(encoding.type, INFINITY);
  return {
      .size = input.size,
      .bands = encoding.bands(),
      .type = encoding.type,
      .largest = integers ? static_cast<double>(largest) : 0,
      .rgb = input.description.is_rgb(),
      .photo = integers && !input.description.georeferenced() &&
               input.description.space == ColourSpace::plain &&
               (format_of(input.driver).reading.is_photo || input.description.has_colour_profile()),
      .placed = input.description.georeferenced(),
      .may_have_holes = encoding.has_nodata() || encoding.alpha || encoding.masks > 0,
      .name = input.path,
      .items = own_items(input.description),
      .origins = encoding.origins,
      .sparse_bands = input.sparse_bands,
      .extent = input.extent};
}

}  // namespace halotile
