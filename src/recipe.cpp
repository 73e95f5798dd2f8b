#include "src/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "src/job_record.h"
#include "src/survey/survey.h"

namespace halotile {
namespace {

using Words = std::vector<std::string>;

// A step whose values are not checked yet.
struct Typed {
  const Operation* operation;
  std::map<std::string, std::string> values;
};

// Splits as a shell does, by spaces, quotes and backslashes, and expands nothing.
std::vector<Words> split_steps(const std::string& text) {
  std::vector<Words> steps(1);
  const auto is_space = [&](size_t at) {
    return std::isspace(static_cast<unsigned char>(text[at])) != 0;
  };
  for (size_t at = 0; at < text.size(); ++at) {
    if (is_space(at)) continue;
    const size_t start = at;
    std::string word;
    char quote = 0;
    for (; at < text.size() && (quote != 0 || !is_space(at)); ++at) {
      const char c = text[at];
      const char next = at + 1 < text.size() ? text[at + 1] : '\0';
      if (c == '\\' && next != 0 &&
          (quote == 0 || (quote == '"' && (next == '"' || next == '\\')))) {
        word += text[++at];
      } else if (quote == 0 && (c == '"' || c == '\'')) {
        quote = c;
      } else if (quote != 0 && c == quote) {
        quote = 0;
      } else {
        word += c;
      }
    }
    if (quote != 0) throw UsageError("the recipe has a {} that is never closed", quote);
    if (at == start + 1 && word == "!") {
      steps.emplace_back();
    } else {
      steps.back().push_back(word);
    }
  }
  return steps;
}

// To follow the news that `word` is none of `all`.
template <typename Named>
std::string other_names(const std::string& word, const std::vector<Named>& all,
                        const char* prefix) {
  Words names;
  for (const Named& named : all) names.push_back(prefix + named.name);
  const std::string nearest = nearest_name(word, names);
  if (!nearest.empty()) return fmt::format("did you mean {}?", nearest);
  return fmt::format("there are {}", fmt::join(names, ", "));
}

bool is_flag(const Operation& operation, const std::string& name) {
  const auto parameter = std::ranges::find(operation.parameters, name, &Parameter::name);
  return parameter != operation.parameters.end() && parameter->kind == Parameter::Kind::flag;
}

Typed parse_step(const Words& words) {
  const auto operation = std::ranges::find(operations(), words[0], &Operation::name);
  if (operation == operations().end()) {
    throw UsageError("the recipe names {}, which is no operation; {}", words[0],
                     other_names(words[0], operations(), ""));
  }
  std::map<std::string, std::string> values;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with("--")) {
      throw UsageError("{}: expected an option and found {}; steps are separated by \" ! \"",
                       words[0], word);
    }
    const size_t equals = word.find('=');
    const std::string name = word.substr(0, equals).substr(2);
    std::string value;
    if (equals != std::string::npos) {
      value = word.substr(equals + 1);
    } else if (is_flag(*operation, name)) {
      value = "yes";
    } else if (i + 1 < words.size() && !words[i + 1].starts_with("--")) {
      value = words[++i];
    }
    if (!values.emplace(name, value).second) {
      throw UsageError("{}: --{} is given twice", words[0], name);
    }
  }
  return {&*operation, values};
}

std::vector<Typed> parse_steps(const std::string& text) {
  const std::vector<Words> steps =
      split_steps(text.starts_with('@') ? read_job_record(text.substr(1)).resolved : text);
  if (steps.size() > kMaxSteps) {
    throw UsageError("the recipe has {} steps, and the limit is {}", steps.size(), kMaxSteps);
  }
  std::vector<Typed> typed;
  for (const Words& words : steps) {
    if (words.empty()) {
      throw UsageError(
          "step {} of the recipe is empty; a recipe looks like \"denoise --weight 40 ! blur\"",
          typed.size() + 1);
    }
    typed.push_back(parse_step(words));
  }
  return typed;
}

Recipe recipe_of(const std::vector<Typed>& steps) {
  Recipe recipe;
  for (const auto& [operation, values] : steps) recipe.append(make_step(*operation, values));
  return recipe;
}

// The step and the parameter that `name` stands for.
std::pair<size_t, std::string> find_swept(const std::vector<Typed>& steps,
                                          const std::string& name) {
  std::vector<std::pair<size_t, std::string>> found;
  Words known;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Operation& operation = *steps[i].operation;
    for (const Parameter& parameter : operation.parameters) {
      const Words own = {parameter.name, operation.name + "." + parameter.name,
                         fmt::format("{}.{}", i + 1, parameter.name)};
      if (std::ranges::count(own, name) > 0) found.emplace_back(i, parameter.name);
      known.push_back(own[name.find('.') == std::string::npos ? 0 : 1]);
    }
  }
  if (found.size() == 1) return found[0];
  if (found.empty()) {
    const std::string nearest = nearest_name(name, known);
    throw UsageError("--sweep {}: the recipe has no such parameter; {}", name,
                     nearest.empty() ? fmt::format("it has {}", fmt::join(known, ", "))
                                     : fmt::format("did you mean {}?", nearest));
  }
  Words choices;
  for (const auto& [step, parameter] : found) {
    const Operation* operation = steps[step].operation;
    const bool repeats = std::ranges::count(steps, operation, &Typed::operation) > 1;
    choices.push_back((repeats ? std::to_string(step + 1) : operation->name) + "." + parameter);
  }
  throw UsageError("--sweep {}: several steps have it; give {}", name, fmt::join(choices, " or "));
}

// As split_steps() and a shell read it back.
std::string spell_option(const Parameter& parameter, const std::string& value) {
  const std::string option = " --" + parameter.name;
  if (parameter.kind == Parameter::Kind::flag)
    return value == "yes" ? option : option + "=" + value;
  const bool plain = std::ranges::all_of(value, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:_").find(static_cast<char>(c)) != std::string::npos;
  });
  std::string word;
  for (const char c : value) word += c == '\'' ? "'\\''" : std::string(1, c);
  return fmt::format("{0}{1}{2}{3}{2}", option, value.starts_with("--") ? "=" : " ",
                     plain ? "" : "'", word);
}

// `value_of` gives each parameter's text, or nothing to leave it out.
template <typename ValueOf>
std::string spell(const Recipe& recipe, const ValueOf& value_of) {
  Words steps;
  for (const Step& step : recipe.steps) {
    std::string& text = steps.emplace_back(step.operation->name);
    for (const Parameter& parameter : step.operation->parameters) {
      const std::optional<std::string> value = value_of(step, parameter.name);
      const bool goes_without_saying = value == "no" && parameter.fallback == "no";
      if (value && !goes_without_saying) text += spell_option(parameter, *value);
    }
  }
  return fmt::format("{}", fmt::join(steps, " ! "));
}

std::optional<std::string> given_value(const Step& step, const std::string& name) {
  return step.given.contains(name) ? std::optional(step.given.at(name)) : std::nullopt;
}

std::optional<std::string> full_value(const Step& step, const std::string& name) {
  const Arguments arguments = step.arguments();
  return arguments.has(name) ? std::optional(arguments.text(name)) : std::nullopt;
}

bool has_meaning(const Parameter& parameter, const std::map<std::string, std::string>& values) {
  if (values.contains(parameter.not_with)) return false;
  const auto& condition = parameter.only_with;
  return !condition || (values.contains(condition->name) &&
                        std::ranges::count(condition->values, values.at(condition->name)) > 0);
}

}  // namespace

Arguments Step::arguments() const {
  std::map<std::string, std::string> values = found;
  values.insert(given.begin(), given.end());
  for (const Parameter& parameter : operation->parameters) {
    if (!parameter.optional) values.emplace(parameter.name, parameter.fallback);
    if (!has_meaning(parameter, values)) values.erase(parameter.name);
  }
  return {operation->name, values};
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

std::string Recipe::brief() const {
  return spell(*this, [](const Step& step, const std::string& name) {
    return step.files.contains(name) ? step.files.at(name) : full_value(step, name);
  });
}

std::string Recipe::operations(size_t first_step) const {
  Words names;
  for (const Step& step : std::span(steps).subspan(first_step))
    names.push_back(step.operation->name);
  return fmt::format("{}", fmt::join(names, " ! "));
}

std::vector<std::string> Recipe::files() const {
  Words paths;
  for (const Step& step : steps) {
    for (const auto& [name, path] : step.files) paths.push_back(path);
  }
  return paths;
}

std::optional<PointRule> Recipe::points() const {
  if (steps.empty() || !steps.back().operation->points) return std::nullopt;
  return steps.back().operation->points(steps.back().arguments());
}

Recipe Recipe::settled(Survey& survey) const {
  Recipe recipe = *this;
  for (Step& step : recipe.steps) {
    Arguments arguments = step.arguments();
    if (step.operation->settle) step.operation->settle(arguments, survey);
    step.found = arguments.values();
    if (&step == &recipe.steps.back()) break;
    survey.move_past(
        [&](const ImageShape& shape) { return step.operation->make_stages(arguments, shape); });
  }
  return recipe;
}

Stages Recipe::make_stages(ImageShape shape, size_t first_step) const {
  Stages all;
  for (const Step& step : std::span(steps).subspan(first_step)) {
    for (const auto& stage : step.operation->make_stages(step.arguments(), shape)) {
      shape = stage->output_shape(shape);
      all.push_back(stage);
    }
  }
  return all;
}

Step make_step(const Operation& operation, const std::map<std::string, std::string>& values) {
  Step step{&operation};
  for (const auto& [name, text] : values) {
    const auto parameter = std::ranges::find(operation.parameters, name, &Parameter::name);
    if (parameter == operation.parameters.end()) {
      throw UsageError("{}: --{} is not one of its options; {}", operation.name, name,
                       other_names(name, operation.parameters, "--"));
    }
    step.given[name] = parameter->checked(text, operation.name + ": ");
    if (parameter->make_inline && text != kAuto) {
      const std::string shown = text.size() > 200 ? text.substr(0, 40) + "..." : text;
      step.found[name] =
          parameter->make_inline(text, fmt::format("{}: --{} {}", operation.name, name, shown));
      std::error_code ignored;
      if (step.found[name] != text && std::filesystem::exists(text, ignored))
        step.files[name] = text;
    }
  }
  const Arguments arguments = step.arguments();
  for (const Parameter& parameter : operation.parameters) {
    const bool given = step.given.contains(parameter.name);
    if (given && step.given.contains(parameter.not_with)) {
      throw UsageError("{}: give --{} or --{}, not both", operation.name, parameter.name,
                       parameter.not_with);
    }
    if (given && !arguments.values().contains(parameter.name)) {
      throw UsageError("{}: --{} has a meaning only with --{} {}", operation.name, parameter.name,
                       parameter.only_with->name, fmt::join(parameter.only_with->values, " or "));
    }
    if (!given && parameter.fallback.empty() && !parameter.optional) {
      throw UsageError("{}: --{} is missing; give {}", operation.name, parameter.name,
                       parameter.expectation());
    }
  }
  return step;
}

Recipe parse_recipe(const std::string& text) { return recipe_of(parse_steps(text)); }

std::vector<Recipe> parse_sweep(const std::string& text, const std::string& name,
                                const std::vector<std::string>& values) {
  std::vector<Typed> steps = parse_steps(text);
  const auto [step, parameter] = find_swept(steps, name);
  std::vector<Recipe> recipes;
  for (const std::string& value : values) {
    steps[step].values[parameter] = value;
    recipes.push_back(recipe_of(steps));
  }
  return recipes;
}

}  // namespace halotile
