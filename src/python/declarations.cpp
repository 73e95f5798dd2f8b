#include "src/python/declarations.h"

#include "src/cli/commands.h"
#include "src/recipe/operation.h"
#include "src/report/json.h"

namespace halotile::python {
namespace {

Json parameters_of(const Operation& operation) {
  Json parameters = Json::array();
  for (const Parameter& parameter : operation.parameters) {
    parameters.push_back({{"name", parameter.name},
                          {"kind", parameter.kind_name()},
                          {"choices", parameter.choices},
                          {"help", parameter.purpose()},
                          {"takes", parameter.expectation()},
                          {"unit", parameter.unit},
                          {"default", parameter.default_text},
                          {"required", parameter.default_text.empty() && !parameter.optional}});
  }
  return parameters;
}

Json options_of(const CLI::App& command) {
  Json options = Json::array();
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    options.push_back(
        {{"name", option->get_name()},
         {"value", option->get_items_expected_max() > 0 ? option->get_type_name() : ""},
         {"group", option->get_group()},
         {"help", option->get_description()}});
  }
  return options;
}

Json job_options_as_json() {
  constexpr std::array kKinds = {"flag",     "text",   "path",       "amount", "integer",
                                 "integers", "nodata", "pixel_type", "pairs"};
  Json options = Json::array();
  for (const JobOption& option : job_options()) {
    options.push_back({{"name", option.name},
                       {"kind", kKinds.at(static_cast<size_t>(option.kind))},
                       {"for_arrays", option.for_arrays}});
  }
  return options;
}

}  // namespace

std::string declarations_to_json() {
  Options options;
  const auto program = cli::make_program(options);
  Json commands = Json::array();
  for (const CLI::App* command : program->get_subcommands({})) {
    Json& entry = commands.emplace_back(Json{{"name", command->get_name()},
                                             {"summary", command->get_description()},
                                             {"footer", command->get_footer()},
                                             {"options", options_of(*command)}});
    const auto operation = std::ranges::find(operations(), command->get_name(), &Operation::name);
    if (operation == operations().end()) continue;
    entry["parameters"] = parameters_of(*operation);
    entry["points"] = operation->points != nullptr;
  }
  return as_line({{"commands", commands}, {"job_options", job_options_as_json()}});
}

}  // namespace halotile::python
