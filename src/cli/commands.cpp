#include "src/cli/commands.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <CLI/Version.hpp>

#include <cstdlib>

#include "core/error.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "src/cli/batch_command.h"
#include "src/cli/preview_command.h"
#include "src/cli/process.h"
#include "src/cli/progress_bar.h"
#include "src/cli/view_command.h"
#include "src/report/report.h"

namespace halotile::cli {
namespace {

struct Call {
  Options& options;
  std::string recipe;
  std::string input;
  std::string output;
  std::string truth;
  std::vector<std::string> inputs;
  std::map<std::string, std::string> values;  // The operation's parameter values, by name.
};

void run_recipe(const Recipe& recipe, Call& call) {
  const Summary summary = with_progress(
      call.options, [&] { return run(recipe, call.input, call.output, call.options); });
  if (call.options.json) {
    fmt::print("{}", to_json(summary));
  } else if (call.options.dry_run) {
    fmt::print("{}", describe(summary));
  } else if (!call.options.quiet) {
    fmt::print(stderr, "{}", describe(summary));
  }
  if (const char* path = std::getenv("HALOTILE_TIMELINE")) {
    File(path, O_WRONLY | O_CREAT | O_TRUNC, path).write(0, timeline_to_csv(summary));
  }
}

void run_comparison(Call& call) {
  const Comparison comparison =
      with_progress(call.options, [&] { return compare(call.input, call.output, call.options); });
  fmt::print("{}", call.options.json ? to_json(comparison) : describe(comparison));
}

void run_tuning(Call& call) {
  const Tuning tuning = with_progress(call.options, [&] {
    return tune(parse_recipe(call.recipe), call.input, call.truth, call.options);
  });
  fmt::print("{}", call.options.json ? to_json(tuning) : describe(tuning));
}

// Prints the moments of each input. A failed input gets a row without numbers, so that rows still
// line up with frames.
void run_moments(Call& call) {
  const Recipe recipe = call.recipe.empty() ? Recipe{} : parse_recipe(call.recipe);
  std::vector<MomentsRow> rows;  // Every row for JSON; otherwise only the latest.
  int64_t failures = 0;
  Options& options = call.options;
  options.input = options_for_all(call.inputs, options.input, options.stop);
  for (const std::string& input : call.inputs) {
    MomentsRow row{shown_name(input)};
    try {
      row.measured =
          with_progress(options, [&] { return measure_moments(recipe, input, options); });
    } catch (const JobError& error) {
      row.error = error.what();
      print_message(row.error);
      ++failures;
    }
    if (row.measured && !rows.empty() && rows.back().measured) {
      row.distance = distance(rows.back().measured->hu, row.measured->hu);
    }
    if (!call.options.json) {
      fmt::print("{}{}", rows.empty() ? kMomentsHeader : "", to_csv(row));
      static_cast<void>(std::fflush(stdout));  // A write error is reported at exit.
      rows.clear();
    }
    rows.push_back(std::move(row));
  }
  if (call.options.json) fmt::print("{}", to_json(rows));
  if (failures > 0) throw JobError("moments: {} of {} inputs failed", failures, call.inputs.size());
}

void add_files(CLI::App& command, Call& call, const char* output) {
  command.add_option("IN", call.input, "Any image that GDAL opens")->required()->type_name("");
  command.add_option("OUT", call.output, output)->required()->type_name("");
}

void add_parameter(CLI::App& command, const Parameter& parameter, Call& call) {
  const auto take = [&call, &parameter](const std::string& text) {
    call.values[parameter.name] = text;
  };
  std::string help = parameter.purpose();
  const char* no_default = parameter.optional ? "none" : "required";
  help += fmt::format(".\nGive {}{} [{}]", parameter.expectation(),
                      parameter.unit.empty() ? "" : ", in " + parameter.unit,
                      parameter.default_text.empty() ? no_default : parameter.default_text);
  const std::string option = "--" + parameter.name;
  if (parameter.kind == Parameter::Kind::flag) {
    command.add_flag_function(
        option, [take](int64_t count) { take(count > 0 ? "yes" : "no"); }, help);
  } else {
    command.add_option_function<std::string>(option, take, help)->type_name("VALUE");
  }
}

void add_operation(CLI::App& program, const Operation& operation, Call& call) {
  CLI::App& command =
      *program.add_subcommand(operation.name, operation.summary)->group("Operations");
  command.footer(fmt::format("Example:\n  halotile {} in.tif out.{} {}", operation.name,
                             operation.points ? "gpkg" : "tif", operation.example));
  const char* image = operation.make_line_stages
                          ? "The image to write, or a .gpkg, .geojson or .fgb for lines"
                          : "The image to write";
  add_files(command, call, operation.points ? "The points to write" : image);
  for (const Parameter& parameter : operation.parameters) add_parameter(command, parameter, call);
  add_job_options(command, call.options);
  command.callback([&] { run_recipe({{make_step(operation, call.values)}}, call); });
}

void add_commands(CLI::App& program, Call& call) {
  for (const Operation& operation : operations()) add_operation(program, operation, call);

  CLI::App& chain =
      *program.add_subcommand("run", "Apply several operations in one go")->group("Commands");
  chain.footer("Example:\n  halotile run 'denoise --weight 15 ! blur --sigma 0.5' in.tif out.tif");
  add_recipe(chain, call.recipe,
             "Operations with ! between them, or @FILE to repeat the recipe of an earlier output");
  add_files(chain, call, "The image, points or lines to write");
  add_job_options(chain, call.options);
  chain.callback([&] { run_recipe(parse_recipe(call.recipe), call); });

  add_preview_command(program, call.options);
  add_view_command(program, call.options);
  add_batch_command(program, call.options);

  CLI::App& tuning =
      *program.add_subcommand("tune", "Find the weight that comes closest to a clean image")
           ->group("Commands");
  tuning.footer("Example:\n  halotile tune 'deblur --psf box:5' blurred.tif --truth sharp.tif");
  add_recipe(tuning, call.recipe,
             "Operations with ! between them, of which one has no weight given");
  tuning.add_option("IN", call.input, "The damaged image")->required()->type_name("");
  tuning.add_option("--truth", call.truth, "The same image, undamaged")
      ->required()
      ->type_name("CLEAN");
  add_job_option(tuning, call.options, job_option("type"));
  add_job_options(tuning, call.options, JobOption::Level::computing);
  tuning.callback([&] { run_tuning(call); });

  CLI::App& comparison =
      *program.add_subcommand("compare", "Print PSNR, SSIM, RMSE and the largest difference")
           ->group("Commands");
  comparison.footer("Example:\n  halotile compare clean.tif denoised.tif");
  comparison.add_option("A", call.input, "The reference, whose range is used")
      ->required()
      ->type_name("");
  comparison.add_option("B", call.output, "An image of the same size")->required()->type_name("");
  add_job_options(comparison, call.options, JobOption::Level::reading);
  comparison.callback([&] { run_comparison(call); });

  CLI::App& moments =
      *program
           .add_subcommand("moments", "Print Hu's seven invariants, as a CSV row for each image")
           ->group("Commands");
  moments.footer("Example:\n  halotile moments frames/*.png --recipe edges > index.csv");
  moments.add_option("IN", call.inputs, "Images, such as the frames of a video")
      ->required()
      ->type_name("");
  moments.add_option("--recipe", call.recipe, "A recipe to apply to each image first")
      ->type_name("RECIPE");
  add_job_options(moments, call.options, JobOption::Level::computing);
  moments.callback([&] { run_moments(call); });

  CLI::App& devices =
      *program.add_subcommand("devices", "List the CPU and the GPUs")->group("Commands");
  devices.footer("Example:\n  halotile devices --json");
  devices.add_flag("--json", call.options.json, "Print them as JSON");
  devices.callback(
      [&] { fmt::print("{}", call.options.json ? devices_to_json() : describe_devices()); });
}

class Program final : public CLI::App {
 public:
  explicit Program(Options& options)
      : App("Restores and filters images too large for memory, on the GPU or the CPU.", "halotile"),
        call_{options} {
    set_version_flag("--version", describe_version);
    require_subcommand(1);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
    get_formatter()->enable_footer_formatting(false);  // It would wrap the examples.
#endif
    add_commands(*this, call_);
    footer(
        "Examples:\n  halotile preview denoise scene.tif look.png\n  halotile denoise scene.tif "
        "clean.tif\n"
        "  halotile denoise --help");
  }

 private:
  Call call_;
};

}  // namespace

std::unique_ptr<CLI::App> make_program(Options& options) {
  return std::make_unique<Program>(options);
}

}  // namespace halotile::cli
