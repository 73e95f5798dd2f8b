#include "src/cli/preview_command.h"

#include <fmt/format.h>

#include "core/error.h"
#include "src/cli/progress_bar.h"
#include "src/report/report.h"

namespace halotile::cli {

void add_preview_command(CLI::App& program, Options& options) {
  const auto call = std::make_shared<PreviewCall>();
  CLI::App& command =
      *program.add_subcommand("preview", "Draw before and after, for a part of an image")
           ->group("Commands");
  command.footer("Example:\n  halotile preview denoise in.tif look.png --sweep weight 20 40 80");
  add_recipe(command, call->recipe, "Operations with ! between them, or @FILE");
  command.add_option("IN", call->input, "Any image that GDAL opens")->required()->type_name("");
  command.add_option("OUT", call->output, "The PNG to write")->required()->type_name("");
  command
      .add_option_function<std::vector<std::string>>(
          "--sweep",
          [call](const std::vector<std::string>& words) {
            if (!call->sweep.empty()) throw UsageError("preview: give only one --sweep");
            call->sweep = words;
          },
          "Draw one panel for each of these values of a parameter")
      ->type_name("NAME VALUE")
      ->trigger_on_parse();
  add_stretch(command, call->stretch);
  add_job_option(command, options, job_option("overwrite"));
  add_job_options(command, options, JobOption::Level::computing);
  command.get_option("--window")
      ->description("The part to show [512 x 512 pixels with much detail]");
  command.callback([call, &options] {
    const Preview preview = with_progress(options, [&] { return make_preview(*call, options); });
    if (options.json) {
      fmt::print("{}", to_json(preview));
    } else if (!options.quiet) {
      fmt::print(stderr, "{}", describe(preview, options.input.bands));
    }
  });
}

}  // namespace halotile::cli
