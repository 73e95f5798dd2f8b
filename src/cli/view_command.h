// The `view` command.
#pragma once

#include "src/cli/flags.h"

namespace halotile::cli {

void add_view_command(CLI::App& program, Options& options);

}  // namespace halotile::cli
