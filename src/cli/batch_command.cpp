#include "src/cli/batch_command.h"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "src/cli/process.h"
#include "src/cli/progress_bar.h"
#include "src/cli/report.h"

namespace halotile::cli {
namespace {

struct BatchCall {
  std::string recipe;
  std::vector<std::string> inputs;
  std::string to;
  BatchOptions batch;
  std::map<std::string, int> warnings_seen;  // By their wording.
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

// A message that does not begin with the input's name gets it.
void print_about(const Outcome& outcome, const char* kind, const std::string& message) {
  const bool named = message.starts_with(outcome.input);
  const std::string text = fmt::format("{}{}{}", kind, named ? "" : outcome.input + ": ", message);
  // A list in the message keeps its lines, unless they may be a name's.
  print_message(outcome.input.find('\n') == std::string::npos ? text : printable(text));
}

// A thousand inputs may all earn the same warning, and a few of them say as much.
void warn(const Outcome& outcome, const std::string& warning, BatchCall& call) {
  constexpr int kMostShown = 3;
  std::string wording = warning;
  for (const std::string& name : {outcome.input, outcome.output}) {
    if (const size_t at = wording.find(name); at != std::string::npos)
      wording.erase(at, name.size());
  }
  std::erase_if(wording, [](unsigned char c) { return std::isalpha(c) == 0; });
  const int seen = ++call.warnings_seen[wording];
  if (seen > kMostShown) return;
  print_about(outcome, "warning: ",
              warning + (seen == kMostShown ? " (any more like this go to the report alone)" : ""));
}

void show(const Outcome& outcome, BatchCall& call, const Flags& flags) {
  if (outcome.status == Outcome::Status::failed) return print_about(outcome, "", outcome.error);
  const bool skipped = outcome.status == Outcome::Status::skipped;
  if (flags.options.dry_run && !flags.json) {
    fmt::print("would {} {} -> {}\n", skipped ? "skip" : "make", printable(outcome.input),
               printable(outcome.output));
  }
  if (skipped) return;
  for (const std::string& warning : outcome.warnings) warn(outcome, warning, call);
}

void run_call(BatchCall& call, Flags& flags) {
  call.batch.to = call.to;
  call.batch.on_outcome = [&](const Outcome& outcome) { show(outcome, call, flags); };
  const BatchSummary summary = with_progress(flags.options, flags.quiet, [&] {
    const Recipe recipe = parse_recipe(call.recipe);
    return run_batch(recipe, list_batch(recipe, call.inputs, call.batch, flags.options), call.batch,
                     flags.options);
  });
  if (flags.json) {
    fmt::print("{}", to_json(summary));
  } else if (!flags.quiet || summary.dry_run) {
    fmt::print(summary.dry_run ? stdout : stderr, "{}", describe(summary));
  }
  if (summary.failures.empty()) return;
  const auto failed = std::ssize(summary.failures);
  throw JobError("batch: {} of {} failed", failed,
                 counted(failed + summary.done + summary.skipped, "input"));
}

}  // namespace

void add_batch_command(CLI::App& program, Flags& flags) {
  const auto call = std::make_shared<BatchCall>();
  BatchOptions& batch = call->batch;
  CLI::App& command =
      *program.add_subcommand("batch", "Apply a recipe to many images, going on where it stopped")
           ->group("Commands");
  command.footer("Example:\n  halotile batch denoise scenes/ --to clean/ --exclude '*_QA.tif'");
  add_recipe(command, call->recipe, "Steps with ! between them, or @FILE");
  command.add_option("IN", call->inputs, "Files, folders, quoted globs, or @LIST")
      ->required()
      ->type_name("");
  command.add_option("--to", call->to, "The folder for the outputs and the report")
      ->required()
      ->type_name("DIR");
  command.add_option("--exclude", batch.excludes, "Leave out these files or folders; may repeat")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  command.add_option("--extension", batch.extension, "Of the outputs, such as tif [the input's]")
      ->type_name("EXT");
  command.add_flag("--shared-survey", batch.shared_survey,
                   "Choose one set of automatic values for all the inputs");
  command.add_flag("--mosaic", batch.mosaic,
                   "The inputs are adjacent sheets, and their outputs join without a seam");
  command
      .add_option_function<std::string>(
          "--shard", [&batch](const std::string& text) { batch.shard = parse_shard(text); },
          "Do only this one of N parts of the list, as in a Slurm array")
      ->type_name("I/N");
  add_job_flags(command, flags);
  command.callback([call, &flags] { run_call(*call, flags); });
}

}  // namespace halotile::cli
