#include "src/batch/batch.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/host_buffer.h"
#include "core/machine.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "io/disk/names.h"
#include "io/disk/work_folder.h"
#include "io/gdal/gdal_process.h"
#include "io/write/point_file.h"
#include "src/batch/existing_output.h"
#include "src/batch/mosaic.h"
#include "src/batch/outliers.h"
#include "src/batch/report.h"
#include "src/batch/shared_survey.h"
#include "src/batch/shares.h"
#include "src/job/planner.h"
#include "src/job/record.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;
using Status = Outcome::Status;

// The least memory given to a job, and the extra memory that its worker thread needs, including
// PROJ's database.
constexpr size_t kLeastShare = 48_MiB;
constexpr size_t kWorkerBytes = 8_MiB;
constexpr size_t kRecycledBytes = 16_MiB;  // For each worker.

// An image gets one thread for this many values (pixels times bands). With fewer values for each
// thread, the threads are better spent on several images at once.
constexpr int64_t kValuesForThread = 16 << 20;

std::string suffix_of(const BatchOptions& batch) {
  return batch.shard ? fmt::format("-{}-of-{}", batch.shard->index, batch.shard->count) : "";
}

std::vector<const Item*> in_shard(const Listing& listing, const BatchOptions::Shard& shard) {
  std::vector<const Item*> items;
  for (int64_t i = 0; i < std::ssize(listing.items); ++i) {
    if ((i + 1 - shard.index) % shard.count == 0) items.push_back(&listing.items[i]);
  }
  return items;
}

class Batch {
 public:
  Batch(const Recipe& recipe, Listing listing, const BatchOptions& batch, const Options& options)
      : batch_(batch),
        options_(options),
        threads_(options.threads.value_or(usable_cores())),
        recipe_(recipe),
        listing_(std::move(listing)),
        items_(in_shard(listing_, batch.shard.value_or(BatchOptions::Shard{}))),
        ledger_(batch.to),
        session_(options, BatchShape{std::ssize(items_), batch.mosaic}),
        outliers_(recipe),
        summary_{.ignored = listing_.ignored,
                 .report = batch.to / fmt::format("halotile-report{}.jsonl", suffix_of(batch)),
                 .dry_run = options.dry_run} {}

  BatchSummary run() && {
    // Use up to twice as many workers as threads, since half of them may be waiting for the disk.
    const auto workers =
        std::clamp<size_t>(session_.memory().for_buffers() / (kLeastShare + kWorkerBytes), 1,
                           std::clamp<size_t>(items_.size(), 1, size_t{2} * threads_));
    session_.memory().set_aside((workers - 1) * kWorkerBytes);
    // Reserve a GDAL cache for checking existing outputs and sheets, which happens outside any job.
    GdalCacheClaim cache(options_.owns_process);
    cache.set(kGdalCacheBytes);
    session_.memory().set_aside(kGdalCacheBytes);
    const size_t recycled =
        std::min(session_.memory().for_buffers() / 8, (workers - 1) * kRecycledBytes);
    session_.memory().set_aside(recycled);
    const BufferRecycling recycling(recycled);
    shares_.emplace(threads_, session_.memory().for_buffers());
    prepare();

    std::erase_if(items_, [&](const Item* item) { return skip_if_current(*item); });
    if (mosaic_ && !options_.dry_run && !items_.empty()) mosaic_->do_shared_work(items_);
    not_begun_ = std::ssize(items_);
    {
      std::vector<std::jthread> others(workers - 1);
      for (std::jthread& other : others) other = std::jthread(&Batch::work, this);
      work();
    }
    if (report_) report_->sync();
    if (failure_) std::rethrow_exception(failure_);
    if (options_.stop.stop_requested()) {
      throw Interrupted("interrupted after {} of {}; the same command goes on from here", ended_,
                        counted(std::ssize(items_), "input"));
    }
    if (mosaic_ && !options_.dry_run) mosaic_->tidy_up();
    std::ranges::sort(summary_.failures);
    summary_.outliers = outliers_.find();
    for (Outlier& outlier : summary_.outliers) outlier.input = shown_name(outlier.input);
    summary_.seconds = watch_.seconds();
    summary_.peak_memory = peak_resident_memory();
    return std::move(summary_);
  }

 private:
  // Every shard surveys the whole list, and so finds the same values.
  void prepare() {
    if (batch_.mosaic) {
      const fs::path hidden = batch_.to / fmt::format(".halotile-mosaic{}", suffix_of(batch_));
      summary_.shared = mosaic_.emplace(recipe_, listing_.items, session_, hidden).recipe();
    } else if (batch_.shared_survey) {
      summary_.shared = survey_.emplace(recipe_, listing_.items, session_).recipe();
    }
    recipe_ = summary_.shared.value_or(recipe_);
    call_ = digest_of_call(recipe_, options_) + context() +
            (options_.input.keeps_own_nodata ? "+" : "");
    if (options_.dry_run) return;
    make_folders(batch_.to);
    report_.emplace(summary_.report);
    ledger_.open_for_adding(suffix_of(batch_));
  }

  std::string context() const { return mosaic_ ? mosaic_->context() : ""; }

  // Marks an output as skipped, and clears the work folder that a run leaves behind if it is killed
  // just after the commit.
  void mark_skipped(Outcome& outcome, const std::string& recipe) const {
    outcome.status = Status::skipped;
    outcome.recipe = parse_stored_recipe(recipe);
    if (options_.dry_run || !is_there(WorkFolder::path_for(outcome.output))) return;
    WorkFolder(outcome.output).clear();
  }

  bool skip_if_current(const Item& item) {
    throw_if_stopped(options_.stop);
    const Ledger::Entry* entry = ledger_.find(item.name);
    if (entry == nullptr || !is_current(ledger_, *entry, item.input, call_, surroundings_))
      return false;
    Outcome outcome{.input = shown_name(item.input),
                    .output = batch_.to / item.name,
                    .warnings = entry->warnings};
    try {
      mark_skipped(outcome, entry->recipe);
    } catch (const Error&) {
      return false;
    }
    record(item, outcome);
    return true;
  }

  void work() noexcept try {
    for (size_t index = 0; (index = next_++) < items_.size();) {
      const Item& item = *items_[index];
      Outcome outcome{.input = shown_name(item.input), .output = batch_.to / item.name};
      try {
        process(item, outcome);
      } catch (const Interrupted&) {
        return;
      } catch (const std::bad_alloc&) {
        outcome.error = "the system is out of memory; give a smaller --memory";
      } catch (const std::exception& error) {
        outcome.error = without_credentials(error.what());
      }
      if (!outcome.error.empty()) outcome.status = Status::failed;
      record(item, outcome);
      advance(item, 1, true);
    }
  } catch (...) {
    // Stop the batch: without its report, the user could not tell which inputs remain to be done.
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    next_ = items_.size();
  }

  void process(const Item& item, Outcome& outcome) {
    const int64_t others = --not_begun_;
    std::optional<Shares::Share> opening(std::in_place, *shares_, 1, 0);
    throw_if_stopped(options_.stop);
    const Stopwatch watch;
    if (mosaic_) mosaic_->check(outcome.input);
    Input input = open_input(item.input, options_.input);
    if (survey_) survey_->check(input);
    input.ask_servers(options_.window);
    Ledger::Entry sourced{
        .call = call_,
        .sources = stamps_of_sources(item.input, input),
        .identity = JobIdentity::of(recipe_, options_for(input), input, context())};
    // Only the server knows whether a remote file has changed. Leaving `surroundings` empty means
    // that the entry never counts as current.
    if (std::ranges::none_of(input.files, is_remote) && !is_remote(item.input)) {
      sourced.surroundings = surroundings_.of(sourced.sources);
    }

    const ExistingOutput existing = inspect_output(ledger_, item.name, outcome.output, sourced,
                                                   recipe_.points().has_value(), options_.stop);
    if (existing.kind == ExistingOutput::Kind::finished) {
      mark_skipped(outcome, existing.recipe);
      const Ledger::Entry* earlier = ledger_.find(item.name);
      if (earlier != nullptr) outcome.warnings = earlier->warnings;
      if (options_.dry_run) return;
      sourced.edited = existing.edited;
      describe_kept_files(sourced, item.name, outcome.output, earlier);
      return enter(sourced, outcome, false);
    }
    if (existing.kind == ExistingOutput::Kind::foreign && !options_.output.overwrite) {
      throw JobError("{}: it exists already, and {}; give --overwrite to replace it",
                     outcome.output, existing.why);
    }
    outcome.status = Status::done;
    if (options_.dry_run) return;
    outcome.seconds = watch.seconds();
    opening.reset();

    // Share the threads among the images that remain, so that the last few get more each.
    const int64_t values = input.size.area() * input.layers.encoding.bands();
    const int64_t company = std::min<int64_t>(std::ssize(items_), others + threads_ / 2 + 1);
    const auto threads = static_cast<int>(std::min<int64_t>(
        std::max(ceil_div(values, kValuesForThread), threads_ / company), threads_));
    const size_t all = session_.memory().for_buffers();
    const size_t fair = std::max(kLeastShare, all / threads_ * threads / 2);
    Terms terms{threads, std::ssize(items_) > 1 ? std::min(all, fair) : all,
                existing.kind != ExistingOutput::Kind::vacant};
    for (;;) {
      try {
        return run_job(item, input, sourced, terms, outcome);
      } catch (const ShareTooSmall& share) {
        terms.memory = std::min(all, std::max(share.bytes, terms.memory) * 3 / 2);
        terms.threads =
            std::max(terms.threads, static_cast<int>(terms.memory / (all / threads_ + 1)));
      }
    }
  }

  struct Terms {
    int threads;
    size_t memory;
    bool replaces;
  };

  Options options_for(const Input& input) const {
    Options options = options_;
    if (input.kept_own_nodata) options.input.nodata.reset();
    return options;
  }

  void run_job(const Item& item, const Input& input, const Ledger::Entry& sourced,
               const Terms& terms, Outcome& outcome) {
    Shares::Share share(*shares_, terms.threads, terms.memory);
    throw_if_stopped(options_.stop);
    const Stopwatch watch;
    outcome.warnings.clear();
    Options options = options_for(input);
    options.threads = terms.threads;
    options.output.overwrite |= terms.replaces;
    options.on_warning = [&](const Warning& warning) { outcome.warnings.push_back(warning); };
    options.on_progress = [&](const Progress& progress) {
      if (progress.phase != "processing") return;
      advance(item, progress.share());
    };
    const auto before_commit = [&](const Summary& summary, const fs::path& result) {
      outcome.recipe = summary.recipe;
      outcome.device = name_of(summary.devices);
      outcome.on_gpu = !summary.devices.gpus.empty();
      Ledger::Entry entry = sourced;
      describe_new_files(entry, item.name, result, summary.checked_range);
      // A CSV file of points cannot hold a job record, so its ledger entry must survive a power
      // cut.
      enter(entry, outcome, drops_metadata(summary.format));
    };
    Session job(session_, options, terms.memory);
    job.on_winding_down = [&](int threads) { share.keep_at_most(threads); };
    const OutputFile file{
        .path = outcome.output, .identity = sourced.identity, .before_commit = before_commit};
    make_folders(folder_of(outcome.output));
    if (mosaic_) {
      mosaic_->make_sheet(job, input, file);
    } else {
      halotile::run(job, recipe_, input, file);
    }
    outcome.seconds += watch.seconds();
  }

  void enter(Ledger::Entry& entry, const Outcome& outcome, bool durable) {
    entry.recipe = outcome.recipe.resolved();
    entry.warnings = outcome.warnings;
    ledger_.add(entry, durable);
  }

  void record(const Item& item, Outcome& outcome) {
    session_.devices().note_image_ended();
    const std::scoped_lock lock(mutex_);
    if (outcome.status == Status::failed) {
      outcome.recipe = {};
      summary_.failures.emplace_back(outcome.input, outcome.error);
    }
    summary_.done += outcome.status == Status::done ? 1 : 0;
    summary_.skipped += outcome.status == Status::skipped ? 1 : 0;
    summary_.on_gpu += outcome.on_gpu ? 1 : 0;
    summary_.warned += outcome.warnings.empty() ? 0 : 1;
    if (!summary_.shared) outliers_.add(item.input, outcome.recipe);
    if (report_) report_->add(outcome);
    if (batch_.on_outcome) batch_.on_outcome(outcome);
  }

  // Reports progress. Each input that is not skipped counts as 1000 units, whatever its size.
  void advance(const Item& item, double part, bool has_ended = false) {
    const std::scoped_lock lock(mutex_);
    double& own = parts_done_[&item];
    own = std::max(own, 0.99 * part);
    if (has_ended) parts_done_.erase(&item);
    ended_ += has_ended ? 1 : 0;
    auto done = static_cast<double>(ended_);
    for (const auto& [running, its_part] : parts_done_) done += its_part;
    if (!options_.on_progress) return;
    options_.on_progress({"batch", std::llround(1000 * done), 1000 * std::ssize(items_),
                          fmt::format("{} of {}", ended_, items_.size())});
  }

  Stopwatch watch_;
  const BatchOptions& batch_;
  Options options_;
  int threads_;
  Recipe recipe_;
  Listing listing_;
  std::vector<const Item*> items_;
  Ledger ledger_;
  Surroundings surroundings_;
  Session session_;
  std::optional<Shares> shares_;
  std::optional<Mosaic> mosaic_;
  std::optional<SharedSurvey> survey_;
  std::optional<Report> report_;
  std::string call_;
  std::atomic<size_t> next_ = 0;
  std::atomic<int64_t> not_begun_ = 0;

  std::mutex mutex_;  // Guards the members below.
  Outliers outliers_;
  BatchSummary summary_;
  std::map<const Item*, double> parts_done_;
  int64_t ended_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

Listing list_batch(const Recipe& recipe, const std::vector<std::string>& inputs,
                   const BatchOptions& batch, const Options& options) {
  options.validate();
  if (!options.save_psf.empty()) {
    throw UsageError(
        "--save-psf names one file, and a batch has many; each output's record holds its PSF");
  }
  parse_creation_options(options.output.creation_options);
  if (batch.to.empty() || is_beyond_disk(batch.to)) {
    throw UsageError("--to {}: give a local folder for the outputs", batch.to.string());
  }
  return list_inputs(inputs, recipe, batch, options.output);
}

BatchSummary run_batch(const Recipe& recipe, Listing listing, const BatchOptions& batch,
                       const Options& options) {
  if (const auto& shard = batch.shard;
      shard && (shard->count < 1 || shard->index < 0 || shard->index > shard->count)) {
    throw UsageError("--shard {}/{}: give I/N, with I from 1 to N or from 0 to N - 1", shard->index,
                     shard->count);
  }
  std::vector<std::string> names(options.input.nodata ? listing.items.size() : 0);
  for (size_t i = 0; i < names.size(); ++i) names[i] = listing.items[i].input;
  Options for_all = options;
  for_all.input = options_for_all(names, options.input, options.stop);
  return Batch(recipe, std::move(listing), batch, for_all).run();
}

}  // namespace halotile
