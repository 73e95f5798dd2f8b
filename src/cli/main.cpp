// The halotile program.
#include "core/gpu.h"
#include "src/cli/commands.h"
#include "src/cli/process.h"
#include "tiling/devices/history.h"

int main(int argc, char** argv) {
  using namespace halotile::cli;
  // Ask for two hardware queues to the GPU instead of CUDA's default of eight. On an H100, two
  // start and stop 0.08 s sooner and keep the GPU just as busy.
  halotile::ask_for_gpu_queues(2);
  return run_program("halotile", [&](const std::stop_token& stop) {
    halotile::Options options;
    options.owns_process = true;
    options.stop = stop;
    options.history = halotile::usual_history_file();
    options.on_warning = [](const halotile::Warning& warning) {
      print_message("warning: " + warning.text);
    };
    parse(*make_program(options), argc, argv);
  });
}
