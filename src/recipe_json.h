// A recipe's values as JSON has them, in summaries and in a batch's report.
#pragma once

#include "src/json.h"
#include "src/recipe.h"

namespace halotile {

// Each step's `operation` and `parameters`.
inline Json steps_of(const Recipe& recipe) {
  Json steps = Json::array();
  for (const Step& step : recipe.steps) {
    Json values = Json::object();
    const Arguments arguments = step.arguments();
    for (const Parameter& parameter : step.operation->parameters) {
      const std::string& name = parameter.name;
      if (!arguments.has(name)) continue;
      const bool is_word = std::ranges::count(parameter.choices, arguments.text(name)) > 0;
      switch (is_word ? Parameter::Kind::choice : parameter.kind) {
        case Parameter::Kind::number:
          values[name] = arguments.number(name);
          break;
        case Parameter::Kind::integer:
          values[name] = arguments.integer(name);
          break;
        case Parameter::Kind::per_band:
          values[name] = arguments.numbers(name);
          break;
        case Parameter::Kind::flag:
          values[name] = arguments.flag(name);
          break;
        case Parameter::Kind::choice:
        case Parameter::Kind::matrix:
          values[name] = arguments.text(name);
      }
    }
    steps.push_back({{"operation", step.operation->name}, {"parameters", values}});
  }
  return steps;
}

}  // namespace halotile
