#include "src/cli/preview_command.h"

#include <fmt/format.h>

#include "core/error.h"
#include "src/cli/progress_bar.h"
#include "src/cli/report.h"

namespace halotile::cli {

void add_preview_command(CLI::App& program, Flags& flags) {
  const auto call = std::make_shared<PreviewCall>();
  CLI::App& command =
      *program.add_subcommand("preview", "Draw before and after, for a part of an image")
           ->group("Commands");
  command.footer("Example:\n  halotile preview denoise in.tif look.png --sweep weight 20 40 80");
  add_recipe(command, call->recipe, "Steps with ! between them, or @FILE");
  command.add_option("IN", call->input, "Any image that GDAL opens")->required()->type_name("");
  command.add_option("OUT", call->output, "The PNG to write")->required()->type_name("");
  command
      .add_option_function<std::vector<std::string>>(
          "--sweep",
          [call](const std::vector<std::string>& words) {
            if (!call->sweep.empty()) throw UsageError("preview: give only one --sweep");
            call->sweep = words;
          },
          "A panel for each value of a parameter, with spaces between them")
      ->type_name("NAME VALUE")
      ->trigger_on_parse();
  command
      .add_option("--stretch", call->stretch,
                  "How values are shown: auto, percentiles, relief or LOW,HIGH [auto]")
      ->type_name("HOW");
  add_overwrite_flag(command, flags);
  add_working_flags(command, flags);
  command.get_option("--window")
      ->description("The part to show [a detailed, valid one of 512 x 512]");
  command.callback([call, &flags] {
    const Preview preview = with_progress(flags.options, flags.quiet,
                                          [&] { return make_preview(*call, flags.options); });
    if (flags.json) {
      fmt::print("{}", to_json(preview));
    } else if (!flags.quiet) {
      fmt::print(stderr, "{}", describe(preview, flags.options.input.bands));
    }
  });
}

}  // namespace halotile::cli
