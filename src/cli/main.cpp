// The halotile program.
#include <cstdlib>

#include "src/cli/commands.h"
#include "src/cli/process.h"
#include "tiling/history.h"

int main(int argc, char** argv) {
  using namespace halotile::cli;
  // CUDA's default is eight queues to the GPU. On an H100, two start and stop 0.08 s sooner, and
  // keep it as busy.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", /*replace=*/0);
  return run_program("halotile", [&](const std::stop_token& stop) {
    Flags flags;
    flags.options.owns_process = true;
    flags.options.stop = stop;
    flags.options.history = halotile::usual_history_file();
    flags.options.on_warning = [](const std::string& text) { print_message("warning: " + text); };
    parse(*make_program(flags), argc, argv);
  });
}
