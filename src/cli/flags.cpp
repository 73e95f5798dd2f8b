#include "src/cli/flags.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdlib>

#include "core/error.h"
#include "core/text.h"

namespace halotile::cli {
namespace {

using Text = const std::string&;

std::string explain(const CLI::App& program, const CLI::ParseError& error, int argc, char** argv) {
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  const std::string command = chosen.empty() ? "" : chosen[0]->get_name();
  if (command.empty() && !program.get_subcommands({}).empty()) {
    std::vector<std::string> commands = {"--help", "--version"};
    for (const CLI::App* one : program.get_subcommands({})) commands.push_back(one->get_name());
    if (const std::string nearest = argc > 1 ? nearest_name(argv[1], commands) : "";
        !nearest.empty()) {
      return fmt::format("{} is no command; did you mean {}?", argv[1], nearest);
    }
    return fmt::format("{}; `{} --help` lists the commands",
                       argc > 1 ? fmt::format("{} is no command", argv[1]) : "a command is missing",
                       program.get_name());
  }
  std::string fault = error.what();
  const std::vector<std::string> extras = program.remaining(true);
  const auto option = std::ranges::find_if(extras, [](Text word) { return word.starts_with('-'); });
  if (!extras.empty()) {
    fault = option != extras.end() ? *option + " is not one of its options"
                                   : extras[0] + " is one word too many";
  }
  if (option != extras.end() && !chosen.empty()) {
    std::vector<std::string> names;
    for (const CLI::Option* known : chosen[0]->get_options()) {
      if (known->nonpositional()) names.push_back(known->get_name());
    }
    const std::string nearest = nearest_name(option->substr(0, option->find('=')), names);
    if (!nearest.empty()) return fmt::format("{}: {}; did you mean {}?", command, fault, nearest);
  }
  const std::string call =
      command.empty() ? program.get_name() : program.get_name() + " " + command;
  return fmt::format("{}{}; see `{} --help`", command.empty() ? "" : command + ": ", fault, call);
}

}  // namespace

void add_job_option(CLI::App& command, Options& options, const JobOption& option) {
  const std::string name = "--" + option.name;
  const auto take = [&options, &option](Text text) { option.set(options, text); };
  CLI::Option* added = nullptr;
  if (option.kind == JobOption::Kind::flag) {
    added = command.add_flag_callback(name, [take] { take(""); }, option.help);
  } else if (option.kind == JobOption::Kind::pairs) {
    const auto take_all = [take](const std::vector<std::string>& all) {
      std::ranges::for_each(all, take);
    };
    added = command.add_option_function<std::vector<std::string>>(name, take_all, option.help)
                ->allow_extra_args(false)
                ->type_name(option.placeholder);
  } else {
    added = command.add_option_function<std::string>(name, take, option.help)
                ->type_name(option.placeholder);
  }
  added->group(option.group);
}

void add_job_options(CLI::App& command, Options& options, JobOption::Level level) {
  for (const JobOption& option : job_options()) {
    if (option.level <= level) add_job_option(command, options, option);
  }
}

void add_recipe(CLI::App& command, std::string& recipe, const char* help) {
  command.add_option("RECIPE", recipe, help)->required()->type_name("");
}

void add_stretch(CLI::App& command, std::string& stretch) {
  command
      .add_option("--stretch", stretch,
                  "How values are shown: auto, percentiles, relief or LOW,HIGH [auto]")
      ->type_name("HOW");
}

bool parse(CLI::App& program, int argc, char** argv) {
  try {
    program.parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    program.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", explain(program, error, argc, argv));
  }
}

}  // namespace halotile::cli
