// The job options on the command line.
#pragma once

#include <CLI/App.hpp>

#include "src/options.h"

namespace halotile::cli {

struct Flags {
  Options options;
  bool quiet = false;
  bool json = false;
};

// Those of any command that reads images: budgets, the choice of pixels, and how to report.
void add_reading_flags(CLI::App& command, Flags& flags);

// Those, and the ones of a command that runs a recipe.
void add_working_flags(CLI::App& command, Flags& flags);

void add_type_flag(CLI::App& command, Flags& flags);
void add_overwrite_flag(CLI::App& command, Flags& flags);
void add_recipe(CLI::App& command, std::string& recipe, const char* help);

// All those, and the ones of a command that writes an image.
void add_job_flags(CLI::App& command, Flags& flags);

// The same from words such as "--memory=2G", for callers in other languages.
Options parse_job_options(std::vector<std::string> words);

// Parses the command line. Returns false if it has printed the help or the version that was asked
// for, and throws a UsageError if the call is wrong.
bool parse(CLI::App& program, int argc, char** argv);

}  // namespace halotile::cli
