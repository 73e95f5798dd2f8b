#include "src/recipe/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "src/survey/survey.h"

namespace halotile {
namespace {

using Words = std::vector<std::string>;

// Returns the option and its value, quoted so that both a shell and parse_recipe() read it back.
std::string spell_option(const Parameter& parameter, const std::string& value) {
  const std::string option = " --" + parameter.name;
  if (parameter.kind == Parameter::Kind::flag)
    return value == "yes" ? option : option + "=" + value;
  return option + (value.starts_with("--") ? "=" : " ") + shell_word(value);
}

// Returns the recipe as text. `value_of` returns each parameter's text, or nullopt to omit the
// parameter.
template <typename ValueOf>
std::string spell(const Recipe& recipe, const ValueOf& value_of) {
  Words steps;
  for (const Step& step : recipe.steps) {
    std::string& text = steps.emplace_back(step.operation->name);
    for (const Parameter& parameter : step.operation->parameters) {
      const std::optional<std::string> value = value_of(step, parameter);
      const bool goes_without_saying =
          value == "no" && parameter.default_text == "no" && parameter.when_absent != "yes";
      if (value && !goes_without_saying) text += spell_option(parameter, *value);
    }
  }
  return fmt::format("{}", fmt::join(steps, " ! "));
}

std::optional<std::string> given_value(const Step& step, const Parameter& parameter) {
  const auto found = step.given.find(parameter.name);
  return found != step.given.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::string> full_value(const Step& step, const Parameter& parameter) {
  const Arguments arguments = step.arguments();
  return arguments.has(parameter.name) ? std::optional(arguments.text(parameter.name))
                                       : std::nullopt;
}

std::optional<std::string> identifying_value(const Step& step, const Parameter& parameter) {
  const Arguments arguments = step.arguments();
  if (parameter.when_absent.empty() || !arguments.values().contains(parameter.name))
    return full_value(step, parameter);
  const std::string text = arguments.text(parameter.name);
  return text != parameter.when_absent ? std::optional(text) : std::nullopt;
}

bool has_meaning(const Parameter& parameter, const Values& values) {
  if (values.contains(parameter.not_with)) return false;
  const auto& condition = parameter.only_with;
  return !condition ||
         (values.contains(condition->name) &&
          std::ranges::count(condition->values, values.at(condition->name).spelled()) > 0);
}

// Revises a settled step, and returns whether that changed it.
bool leave_noise_to_next(const Arguments& asked, Step& settled) {
  bool changed = false;
  for (const auto& [name, value] : settled.operation->before_denoiser) {
    if (!asked.is_auto(name)) continue;
    settled.values[name] = value;
    changed = true;
  }
  return changed;
}

Survey::MakeStages stages_of(const Step& step) {
  return
      [&](const ImageShape& shape) { return step.operation->make_stages(step.arguments(), shape); };
}

}  // namespace

Arguments Step::arguments() const {
  Values meaningful = values;
  for (const Parameter& parameter : operation->parameters) {
    if (!has_meaning(parameter, meaningful)) meaningful.erase(parameter.name);
  }
  return {operation->name, meaningful};
}

void Recipe::append(Step step) {
  if (points()) {
    throw UsageError("{} makes points, not an image, so {} cannot follow it",
                     steps.back().operation->name, step.operation->name);
  }
  steps.push_back(std::move(step));
}

std::string Recipe::as_asked() const { return spell(*this, given_value); }
std::string Recipe::resolved() const { return spell(*this, full_value); }

std::string Recipe::for_fingerprint() const {
  return spell(*this, identifying_value) + (makes_lines ? " as lines" : "");
}

std::string Recipe::brief() const {
  return spell(*this, [](const Step& step, const Parameter& parameter) {
    if (parameter.is_detail && !step.given.contains(parameter.name))
      return std::optional<std::string>();
    if (step.files.contains(parameter.name)) return std::optional(step.files.at(parameter.name));
    const std::optional<std::string> full = full_value(step, parameter);
    const bool abridges = full && parameter.abridge_chosen &&
                          given_value(step, parameter).value_or(kAuto).ends_with(kAuto);
    return abridges ? parameter.abridge_chosen(*step.values.at(parameter.name).object()) : full;
  });
}

std::string Recipe::operations() const {
  Words names;
  for (const Step& step : std::span(steps).subspan(applied_steps)) {
    const auto& variant = step.operation->variant;
    names.push_back(step.operation->name + (variant ? variant(step.arguments()) : ""));
  }
  return fmt::format("{}", fmt::join(names, " ! "));
}

std::vector<std::string> Recipe::files() const {
  Words paths;
  for (const Step& step : steps) {
    for (const auto& [name, path] : step.files) paths.push_back(path);
  }
  return paths;
}

Recipe Recipe::for_output(const std::string& path, const std::string& format) const {
  Recipe recipe = *this;
  recipe.makes_lines =
      !steps.empty() && steps.back().operation->make_line_stages && asks_for_lines(path, format);
  return recipe;
}

std::optional<Geometry> Recipe::geometry() const {
  if (makes_lines) return Geometry::lines;
  return points() ? std::optional(Geometry::points) : std::nullopt;
}

std::optional<PointRule> Recipe::points() const {
  if (steps.empty() || !steps.back().operation->points) return std::nullopt;
  return steps.back().operation->points(steps.back().arguments());
}

bool Recipe::picks_values() const {
  return std::ranges::all_of(steps, [](const Step& step) { return step.operation->picks_values; });
}

std::optional<Matrix> Recipe::psf() const {
  std::optional<Matrix> last;
  for (const Step& step : steps) {
    if (step.operation->psf) last = step.operation->psf(step.arguments());
  }
  return last;
}

Recipe Recipe::settled(Survey& survey) const {
  Recipe recipe = *this;
  recipe.is_settled = true;
  for (size_t i = applied_steps; i < steps.size(); ++i) {
    Step& step = recipe.steps[i];
    Arguments arguments = step.arguments();
    if (step.operation->settle) step.operation->settle(arguments, survey);
    step.values = arguments.values();
    const auto& removes_noise = step.operation->removes_noise_too;
    if (i > applied_steps && removes_noise && removes_noise(arguments) &&
        leave_noise_to_next(steps[i - 1].arguments(), recipe.steps[i - 1])) {
      survey.replace_last_step(stages_of(recipe.steps[i - 1]));
    }
    if (i + 1 < steps.size()) survey.move_past(stages_of(step));
  }
  return recipe;
}

Stages Recipe::make_stages(ImageShape shape) const {
  Stages all;
  for (const Step& step : std::span(steps).subspan(applied_steps)) {
    const bool is_traced = makes_lines && &step == &steps.back();
    const auto& make = is_traced ? step.operation->make_line_stages : step.operation->make_stages;
    for (const auto& stage : make(step.arguments(), shape)) {
      shape = stage->output_shape(shape);
      all.push_back(stage);
    }
  }
  return all;
}

}  // namespace halotile
