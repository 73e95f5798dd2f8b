#include "src/cli/flags.h"

#include <fmt/ranges.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>
#include <cstdlib>

#include "core/bytes.h"
#include "core/error.h"
#include "core/text.h"
#include "src/parameter.h"
#include "tiling/history.h"

namespace halotile::cli {
namespace {

using Text = const std::string&;

CLI::Option* add(CLI::App& command, const char* group, const char* name, const char* value,
                 const char* help, const std::function<void(Text)>& take) {
  return command.add_option_function<std::string>(name, take, help)->type_name(value)->group(group);
}

// `count` of them, or any number if that is zero.
std::vector<int64_t> whole_numbers(const char* name, Text text, size_t count,
                                   const char* expected) {
  std::vector<int64_t> numbers;
  const std::vector<std::string> parts = split_commas(text);
  for (const std::string& part : parts) {
    const double number = parse_number(part).value_or(NAN);
    if (number != std::floor(number) || std::abs(number) > INT32_MAX ||
        (count > 0 && parts.size() != count)) {
      throw UsageError("{} {}: give {}", name, text, expected);
    }
    numbers.push_back(static_cast<int64_t>(number));
  }
  return numbers;
}

int64_t whole_number(const char* name, Text text) {
  return whole_numbers(name, text, 1, "a whole number")[0];
}

size_t amount(const char* name, Text text) {
  const std::optional<size_t> bytes = parse_bytes(text);
  if (!bytes) throw UsageError("{} {}: give an amount such as 512M or 2G", name, text);
  return *bytes;
}

void take_nodata(Text text, InputOptions& input) {
  if (text == "none") {
    input.all_valid = true;
    return;
  }
  char* end = nullptr;
  input.nodata = std::strtold(text.c_str(), &end);
  if (text.empty() || *end != '\0')
    throw UsageError("--nodata {}: give a number, nan or none", text);
}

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

void add_reading_flags(CLI::App& command, Flags& flags) {
  Options& options = flags.options;
  add(command, "Input", "--bands", "1,2,3", "Take these bands, in this order", [&](Text text) {
    for (const int64_t band : whole_numbers("--bands", text, 0, "band numbers such as 1,2,3")) {
      options.input.bands.push_back(static_cast<int>(band));
    }
  });
  add(command, "Input", "--window", "X,Y,W,H", "Take only these pixels", [&](Text text) {
    const auto n = whole_numbers("--window", text, 4, "X,Y,W,H in pixels");
    options.window = Rect{n[0], n[1], n[2], n[3]};
  });
  add(command, "Input", "--nodata", "V|none",
      "The value of invalid pixels; none ignores nodata, masks and alpha",
      [&](Text text) { take_nodata(text, options.input); });
  add(command, "Input", "--mask", "FILE", "An image whose zeros mark invalid pixels",
      [&](Text text) { options.input.mask = text; });

  add(command, "Resources", "--memory", "SIZE",
      "Cap on resident memory, as 512M or 2G [half of it]",
      [&](Text text) { options.memory = amount("--memory", text); });
  add(command, "Resources", "--threads", "N", "Threads to use [one a core]",
      [&](Text text) { options.threads = static_cast<int>(whole_number("--threads", text)); });
  add(command, "Resources", "--scratch", "DIR", "Folder for what does not fit in memory",
      [&](Text text) { options.scratch = text; });

  command.add_flag("--quiet", flags.quiet, "Print only warnings and errors")->group("Report");
  command.add_flag("--json", flags.json, "Print the summary to stdout as JSON")->group("Report");
}

void add_working_flags(CLI::App& command, Flags& flags) {
  Options& options = flags.options;
  add_reading_flags(command, flags);
  add(command, "Resources", "--device", "LIST", "auto, cpu, gpu, gpu:0,gpu:1 or cpu,gpu [auto]",
      [&](Text text) { options.device = text; });
  add(command, "Resources", "--schedule", "static|dynamic",
      "Give work to the first free device, or the first to finish it [dynamic]", [&](Text text) {
        if (text != "static" && text != "dynamic") {
          throw UsageError("--schedule {}: give static or dynamic", text);
        }
        options.schedule = text == "static" ? Schedule::first_free : Schedule::first_to_finish;
      });
  add(command, "Resources", "--gpu-memory", "SIZE", "Cap on the buffers on each GPU",
      [&](Text text) { options.gpu_memory = amount("--gpu-memory", text); });
  add(command, "Resources", "--tile", "N", "Side of a tile, from 16 up [planned]",
      [&](Text text) { options.tile = whole_number("--tile", text); });
  add(command, "Resources", "--halo", "N",
      "Margin around a tile; a short one is feathered [the reach]",
      [&](Text text) { options.halo = whole_number("--halo", text); });
}

void add_type_flag(CLI::App& command, Flags& flags) {
  Options& options = flags.options;
  add(command, "Output", "--type", "TYPE", "Pixel type, from uint8 to float64 [the input's]",
      [&](Text text) {
        options.output.type = pixel_type_named(text);
        if (options.output.type) return;
        throw UsageError("--type {}: give one of {}", text, fmt::join(kPixelTypeNames, ", "));
      });
}

void add_overwrite_flag(CLI::App& command, Flags& flags) {
  command
      .add_flag("--overwrite", flags.options.output.overwrite, "Replace the output if it exists")
      ->group("Output");
}

void add_recipe(CLI::App& command, std::string& recipe, const char* help) {
  command.add_option("RECIPE", recipe, help)->required()->type_name("");
}

void add_job_flags(CLI::App& command, Flags& flags) {
  Options& options = flags.options;
  add(command, "Output", "--format", "NAME", "A GDAL driver, such as COG [by extension]",
      [&](Text text) { options.output.format = text; });
  command.add_option("--co", options.output.creation_options, "A GDAL creation option; may repeat")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->group("Output");
  add_overwrite_flag(command, flags);
  add_type_flag(command, flags);

  add_working_flags(command, flags);
  command.add_flag("--dry-run", options.dry_run, "Plan only, and print what the job would take")
      ->group("Report");
}

Options parse_job_options(std::vector<std::string> words) {
  Flags flags;
  CLI::App command;
  command.set_help_flag();
  add_job_flags(command, flags);
  std::ranges::reverse(words);  // As CLI11 takes them.
  try {
    command.parse(words);
  } catch (const CLI::ParseError& error) {
    throw UsageError("the job's options: {}", error.what());
  }
  flags.options.history = usual_history_file();
  return flags.options;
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
