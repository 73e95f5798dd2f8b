#include "src/view/request_recipe.h"

#include <algorithm>

#include "src/recipe/matrix_parameter.h"

namespace halotile::view {
namespace {

bool was_given(const Recipe& recipe, const Operation& operation, const std::string& name,
               const std::string& text) {
  return std::ranges::any_of(recipe.steps, [&](const Step& step) {
    return step.operation == &operation && step.given.contains(name) && step.given.at(name) == text;
  });
}

// Returns the operation's parameter that a message names first, or "".
std::string parameter_in(const std::string& message, const Operation& operation) {
  const size_t dashes = message.find("--");
  if (dashes == std::string::npos) return "";
  const size_t end = message.find_first_of(" =:,;", dashes);
  const std::string name = message.substr(0, end).substr(dashes + 2);
  return std::ranges::count(operation.parameters, name, &Parameter::name) > 0 ? name : "";
}

Step step_in(const Operation& operation, const Texts& given, const Recipe& first) {
  for (const Parameter& parameter : operation.parameters) {
    const auto found = given.find(parameter.name);
    if (found == given.end() || was_given(first, operation, found->first, found->second)) continue;
    const FilesRefused refused;
    parameter.parse(found->second, operation.name);
  }
  return make_step(operation, given);
}

}  // namespace

Recipe recipe_in(const Json& steps, const Recipe& first) {
  if (steps.empty() || steps.size() > kMaxSteps)
    throw UsageError("a recipe has 1 to {} steps", kMaxSteps);
  Recipe recipe;
  for (const Json& step : steps) {
    const std::string name = step.at("operation");
    const auto operation = std::ranges::find(operations(), name, &Operation::name);
    if (operation == operations().end()) throw UsageError("{} is no operation", name);
    try {
      recipe.append(step_in(*operation, step.at("given").get<Texts>(), first));
    } catch (const UsageError& error) {
      throw ControlError(recipe.steps.size(), parameter_in(error.what(), *operation), error.what());
    }
  }
  return recipe;
}

void blame_control(const UsageError& error, const Recipe& recipe) {
  const std::string message = error.what();
  for (size_t i = 0; i < recipe.steps.size(); ++i) {
    const Operation& operation = *recipe.steps[i].operation;
    const std::string name = parameter_in(message, operation);
    const auto is_same = [&](const Step& step) { return step.operation == &operation; };
    const bool is_likely = recipe.steps[i].given.contains(name) ||
                           std::none_of(recipe.steps.begin() + i + 1, recipe.steps.end(), is_same);
    if (is_likely && message.starts_with(operation.name + ":"))
      throw ControlError(i, name, message);
  }
}

Recipe with_values_of(const Recipe& settled, Recipe recipe) {
  for (size_t i = 0; i < recipe.steps.size(); ++i) {
    const Step& from = settled.steps[i];
    for (auto& [name, value] : recipe.steps[i].values) {
      if (value.is_left_to_survey() && from.values.contains(name)) value = from.values.at(name);
    }
  }
  return recipe;
}

}  // namespace halotile::view
