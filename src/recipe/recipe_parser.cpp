// Reads recipes from text.

#include <fmt/ranges.h>
#include <algorithm>
#include <cctype>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "src/job/record.h"
#include "src/recipe/recipe.h"

namespace halotile {
namespace {

using Words = std::vector<std::string>;

// A step as it was typed, before its values are validated.
struct Typed {
  const Operation* operation;
  Texts values;
  bool is_stored = false;
};

// Splits a recipe into steps and words. Spaces, quotes and backslashes work as in a shell, but
// nothing is expanded.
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

// Returns the end of an error message about the unknown name `word`: the closest name in `all`, or
// else the whole list.
template <typename List>
std::string other_names(const std::string& word, const List& all, const char* prefix) {
  Words names;
  for (const auto& named : all) names.push_back(prefix + named.name);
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
  if (operation == operations().end() && words[0] == "apply") {
    throw UsageError(
        "apply stands for a program's own function, which no recipe or record holds; "
        "call apply() from Python or C++");
  }
  if (operation == operations().end()) {
    throw UsageError("the recipe names {}, which is no operation; {}", words[0],
                     other_names(words[0], operations(), ""));
  }
  Texts values;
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

std::vector<Typed> parse_steps(const std::string& text, bool is_stored = false) {
  if (text.starts_with('@') && !is_stored)
    return parse_steps(read_job_record(text.substr(1)).resolved, true);
  const std::vector<Words> steps = split_steps(text);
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
    typed.emplace_back(parse_step(words)).is_stored = is_stored;
  }
  return typed;
}

// Fills in the parameters that were added after `stored` was written, with the values that
// reproduce the stored result.
void add_later_parameters(Step& step, const Texts& stored) {
  for (const Parameter& parameter : step.operation->parameters) {
    if (parameter.when_absent.empty() || stored.contains(parameter.name)) continue;
    step.values[parameter.name] = parameter.parse(parameter.when_absent, step.operation->name);
    if (step.arguments().has(parameter.name)) step.given[parameter.name] = parameter.when_absent;
  }
}

const Parameter& parameter_named(const Operation& operation, const std::string& name) {
  const auto parameter = std::ranges::find(operation.parameters, name, &Parameter::name);
  if (parameter != operation.parameters.end()) return *parameter;
  throw UsageError("{}: --{} is not one of its options; {}", operation.name, name,
                   other_names(name, operation.parameters, "--"));
}

// Returns whether the parameter `name` applies only if `chooser` has its implied value.
bool needs_implied(const Operation& operation, const std::string& name, const Parameter& chooser) {
  const auto& condition = parameter_named(operation, name).only_with;
  if (!condition) return false;
  if (condition->name == chooser.name) return condition->values == Words{chooser.implied};
  return needs_implied(operation, condition->name, chooser);
}

Recipe recipe_of(const std::vector<Typed>& steps) {
  Recipe recipe;
  for (const auto& [operation, values, is_stored] : steps) {
    Step step = make_step(*operation, values);
    if (is_stored) add_later_parameters(step, values);
    recipe.append(std::move(step));
  }
  return recipe;
}

// Returns the index of the step and the name of the parameter that a sweep's `name` refers to.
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

}  // namespace

Step make_step(const Operation& operation, const Texts& texts) {
  Step step{&operation};
  for (const auto& [name, text] : texts) {
    const Value& value = step.values[name] =
        parameter_named(operation, name).parse(text, operation.name);
    step.given[name] = value.object() != nullptr ? text : value.spelled();
    std::error_code ignored;
    if (value.object() != nullptr && value.spelled() != text &&
        std::filesystem::exists(text, ignored))
      step.files[name] = text;
  }
  for (const Parameter& parameter : operation.parameters) {
    if (texts.contains(parameter.name) || parameter.default_text.empty()) continue;
    const auto& also = parameter.also_implied_by;
    const bool is_implied = std::ranges::any_of(texts, [&](const auto& given) {
      return needs_implied(operation, given.first, parameter) ||
             (also && also->name == given.first &&
              std::ranges::count(also->values, given.second) > 0);
    });
    step.values[parameter.name] =
        parameter.parse(is_implied ? parameter.implied : parameter.default_text, operation.name);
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
    if (!given && parameter.default_text.empty() && !parameter.optional) {
      throw UsageError("{}: --{} is missing; give {}", operation.name, parameter.name,
                       parameter.expectation());
    }
  }
  return step;
}

Recipe parse_recipe(const std::string& text) { return recipe_of(parse_steps(text)); }

Recipe parse_stored_recipe(const std::string& text) { return recipe_of(parse_steps(text, true)); }

void restore_values(Step& step, const Texts& stored) {
  for (const auto& [name, text] : stored) {
    step.values[name] = parameter_named(*step.operation, name).parse(text, step.operation->name);
  }
  add_later_parameters(step, stored);
}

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
