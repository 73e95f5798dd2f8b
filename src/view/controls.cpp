#include "src/view/controls.h"

#include <fmt/format.h>

#include <filesystem>

#include "core/text.h"

namespace halotile::view {
namespace {

// A longer value is a matrix that the survey chose, which nobody would edit.
constexpr size_t kLongestShown = 400;

Json describe(const Parameter& parameter) {
  Json json = {{"name", parameter.name},
               {"kind", parameter.kind_name()},
               {"help", parameter.help},
               {"takes", parameter.expectation()},
               {"unit", parameter.unit},
               {"choices", parameter.choices},
               {"lowest", parameter.lowest},
               {"highest", parameter.highest},
               {"aboveLowest", parameter.above_lowest},
               {"default", parameter.default_text},
               {"isDetail", parameter.is_detail},
               {"notWith", parameter.not_with}};
  if (const auto& condition = parameter.only_with)
    json["onlyWith"] = {{"name", condition->name}, {"values", condition->values}};
  return json;
}

// Returns values for the required parameters, from the operation's example.
Texts first_values(const Operation& operation) {
  Texts given = parse_recipe(operation.name + " " + operation.example).steps[0].given;
  for (const Parameter& parameter : operation.parameters) {
    if (!parameter.default_text.empty() || parameter.optional) given.erase(parameter.name);
  }
  return given;
}

// A name that is not UTF-8 cannot stand in a page, so the shell is made to put it together.
std::string pasteable(const std::string& word) {
  if (printable(word) == word) return shell_word(word);
  std::string escaped;
  for (const char c : word) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '\\' && c != '\'';
    escaped +=
        is_plain ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<std::uint8_t>(c));
  }
  return "$'" + escaped + "'";
}

std::string as_path(const std::string& name) {
  return pasteable(name.starts_with('-') ? "./" + name : name);
}

}  // namespace

Json describe_operations() {
  Json all = Json::array();
  for (const Operation& operation : operations()) {
    Json parameters = Json::array();
    for (const Parameter& parameter : operation.parameters)
      parameters.push_back(describe(parameter));
    all.push_back({{"name", operation.name},
                   {"summary", operation.summary},
                   {"first", first_values(operation)},
                   {"parameters", parameters}});
  }
  return all;
}

Json describe_steps(const Recipe& recipe) {
  Json steps = Json::array();
  for (const Step& step : recipe.steps) {
    const Arguments arguments = step.arguments();
    Texts values;
    for (const Parameter& parameter : step.operation->parameters) {
      if (!arguments.has(parameter.name)) continue;
      const Value& value = arguments.at(parameter.name);
      std::string text = value.spelled();
      if (parameter.abridge_chosen && !value.is_left_to_survey())
        text = parameter.abridge_chosen(*value.object());
      values[parameter.name] = text.size() > kLongestShown ? kAuto : text;
    }
    const auto& strength = step.operation->strength;
    steps.push_back({{"operation", step.operation->name},
                     {"given", step.given},
                     {"values", values},
                     {"dial", strength && recipe.is_settled ? strength(arguments).parameter : ""}});
  }
  return steps;
}

std::string command_for(const Recipe& recipe, const std::string& spelled, const JobWords& words) {
  const bool is_plain = recipe.steps.size() == 1 && printable(spelled) == spelled;
  const std::string output =
      fmt::format("{}-{}.{}", std::filesystem::path(words.input).stem().string(),
                  recipe.steps.back().operation->name, recipe.points() ? "gpkg" : "tif");
  std::string command =
      fmt::format("halotile {} {} {}", is_plain ? spelled : "run " + pasteable(spelled),
                  as_path(words.input), as_path(output));
  for (const std::string& option : words.options) command += " " + pasteable(option);
  return command;
}

}  // namespace halotile::view
