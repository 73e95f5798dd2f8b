// The job options on the command line.
#pragma once

#include <CLI/App.hpp>

#include "src/job/option_table.h"

namespace halotile::cli {

// Adds `option` to `command`. Parsing the command stores the value in `options`.
void add_job_option(CLI::App& command, Options& options, const JobOption& option);
void add_job_options(CLI::App& command, Options& options,
                     JobOption::Level level = JobOption::Level::writing);

void add_recipe(CLI::App& command, std::string& recipe, const char* help);
void add_stretch(CLI::App& command, std::string& stretch);

// Parses the command line. Returns false if it only printed the help or the version. Throws a
// UsageError if the arguments are invalid.
bool parse(CLI::App& program, int argc, char** argv);

}  // namespace halotile::cli
