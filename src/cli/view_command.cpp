#include "src/cli/view_command.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "src/cli/process.h"
#include "src/view/server.h"

namespace halotile::cli {
namespace {

struct ViewWords {
  view::ViewCall call;
  int port = 0;
  bool no_browser = false;
};

// Returns whether the option would mean nothing for a page.
bool is_left_out(const JobOption& option) {
  return option.level > JobOption::Level::computing || option.name == "window" ||
         option.name == "json";
}

void open_browser(std::string address) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  // In a session of its own, the browser outlives Ctrl-C.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  std::string program = "xdg-open";
  const std::array<char*, 3> words{program.data(), address.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  std::thread([=] {
    int status = error;
    if (error == 0) waitpid(child, &status, 0);
    if (status != 0) print_message("no browser could be started; open the address yourself");
  }).detach();
}

void run_view(const CLI::App& command, ViewWords& words, Options options) {
  for (const JobOption& option : job_options()) {
    if (is_left_out(option) || option.name == "quiet") continue;
    const CLI::Option& given = *command.get_option("--" + option.name);
    if (given.count() == 0) continue;
    words.call.job_options.push_back("--" + option.name);
    words.call.job_options.push_back(without_credentials(given.results().back()));
  }
  options.on_warning = nullptr;  // The page shows them.
  options.on_progress = nullptr;
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  view::Viewer viewer(words.call, options);
  view::serve(viewer, words.port, options.stop, [&](const view::Addresses& addresses) {
    fmt::print("{}\n", addresses.page);
    static_cast<void>(std::fflush(stdout));  // A write error is reported at exit.
    if (!options.quiet) print_message("the viewer runs until you press Ctrl-C");
    if (!words.no_browser) open_browser(addresses.single_use);
  });
}

}  // namespace

void add_view_command(CLI::App& program, Options& options) {
  const auto words = std::make_shared<ViewWords>();
  CLI::App& command = *program.add_subcommand("view", "Pan, zoom and adjust a recipe in a browser")
                           ->group("Commands");
  command.footer("Example:\n  halotile view 'deblur ! sharpen' photo.jpg");
  add_recipe(command, words->call.recipe, "Operations with ! between them, or @FILE");
  command.add_option("IN", words->call.input, "Any image that GDAL opens")
      ->required()
      ->type_name("");
  command.add_option("--port", words->port, "The port to listen on, at 127.0.0.1 [any free one]")
      ->check(CLI::Range(0, 65535).description(""))
      ->type_name("N");
  command.add_flag("--no-browser", words->no_browser, "Only print the address");
  add_stretch(command, words->call.stretch);
  for (const JobOption& option : job_options()) {
    if (!is_left_out(option)) add_job_option(command, options, option);
  }
  command.callback([&command, words, &options] { run_view(command, *words, options); });
}

}  // namespace halotile::cli
