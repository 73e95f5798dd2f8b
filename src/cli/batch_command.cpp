#include "src/cli/batch_command.h"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "src/cli/process.h"
#include "src/cli/progress_bar.h"
#include "src/report/report.h"

namespace halotile::cli {
namespace {

struct BatchCall {
  std::string recipe;
  std::vector<std::string> inputs;
  std::string to;
  BatchOptions batch;
  std::map<std::string, int> warnings_seen;  // Counts, keyed by warning code.
};

BatchOptions::Shard parse_shard(const std::string& text) {
  const size_t slash = text.find('/');
  const auto whole = [&](const std::string& part) {
    const double number = parse_number(part).value_or(NAN);
    if (slash == std::string::npos || number != std::floor(number) || std::abs(number) > 1e9) {
      throw UsageError("--shard {}: give I/N, such as 3/8", text);
    }
    return static_cast<int64_t>(number);
  };
  return {whole(text.substr(0, slash)), whole(text.substr(slash + 1))};
}

// Prints a message about one input, prefixed with the input's name unless it already starts with
// it.
void print_about(const Outcome& outcome, const char* kind, const std::string& message) {
  const bool named = message.starts_with(outcome.input);
  const std::string text = fmt::format("{}{}{}", kind, named ? "" : outcome.input + ": ", message);
  // Keep the line breaks of a list in the message, unless they could come from the input's name.
  print_message(outcome.input.find('\n') == std::string::npos ? text : printable(text));
}

// Prints only the first few warnings of each code, since a thousand inputs may all raise the same
// one.
void warn(const Outcome& outcome, const Warning& warning, BatchCall& call) {
  constexpr int kMostShown = 3;
  const int seen = ++call.warnings_seen[warning.code];
  if (seen > kMostShown) return;
  print_about(
      outcome, "warning: ",
      warning.text + (seen == kMostShown ? " (any more like this go to the report alone)" : ""));
}

void show(const Outcome& outcome, BatchCall& call, const Options& options) {
  if (outcome.status == Outcome::Status::failed) return print_about(outcome, "", outcome.error);
  const bool skipped = outcome.status == Outcome::Status::skipped;
  if (options.dry_run && !options.json) {
    fmt::print("would {} {} -> {}\n", skipped ? "skip" : (outcome.copied ? "copy" : "make"),
               printable(outcome.input), printable(outcome.output));
  }
  if (skipped) return;
  for (const Warning& warning : outcome.warnings) warn(outcome, warning, call);
}

void run_call(BatchCall& call, Options& options) {
  call.batch.to = call.to;
  call.batch.on_outcome = [&](const Outcome& outcome) { show(outcome, call, options); };
  const BatchSummary summary = with_progress(options, [&] {
    const Recipe recipe = parse_recipe(call.recipe);
    return run_batch(recipe, list_batch(recipe, call.inputs, call.batch, options), call.batch,
                     options);
  });
  if (options.json) {
    fmt::print("{}", to_json(summary));
  } else if (!options.quiet || summary.dry_run) {
    fmt::print(summary.dry_run ? stdout : stderr, "{}", describe(summary));
  }
  if (summary.failures.empty()) return;
  const auto failed = std::ssize(summary.failures);
  throw JobError("batch: {} of {} failed", failed,
                 counted(failed + summary.done + summary.skipped, "input"));
}

}  // namespace

void add_batch_command(CLI::App& program, Options& options) {
  const auto call = std::make_shared<BatchCall>();
  BatchOptions& batch = call->batch;
  CLI::App& command =
      *program
           .add_subcommand("batch",
                           "Apply a recipe to many images, and resume where an earlier run stopped")
           ->group("Commands");
  command.footer("Example:\n  halotile batch denoise scenes/ --to clean/ --exclude thumbs");
  add_recipe(command, call->recipe, "Operations with ! between them, or @FILE");
  command.add_option("IN", call->inputs, "Files, folders, quoted globs, or @LIST")
      ->required()
      ->type_name("");
  command.add_option("--to", call->to, "The folder for the outputs and the report")
      ->required()
      ->type_name("DIR");
  command
      .add_option("--exclude", batch.excludes,
                  "Leave out the files or folders that match; may be repeated")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  command
      .add_option("--copy", batch.copies,
                  "Copy the files that match as they are, as a product's flags and metadata are; "
                  "may be repeated. none copies nothing")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  command
      .add_option("--extension", batch.extension,
                  "The outputs' extension, such as tif [the input's]")
      ->type_name("EXT");
  command.add_flag("--shared-survey", batch.shared_survey,
                   "Choose one set of automatic values for all the inputs");
  command.add_flag(
      "--mosaic", batch.mosaic,
      "Treat the inputs as sheets of one image, so that their outputs join without a seam");
  command
      .add_option_function<std::string>(
          "--shard", [&batch](const std::string& text) { batch.shard = parse_shard(text); },
          "Do only this one of N parts of the list, as in a Slurm array")
      ->type_name("I/N");
  add_job_options(command, options);
  command.callback([call, &options] { run_call(*call, options); });
}

}  // namespace halotile::cli
