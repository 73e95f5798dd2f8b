#include "src/batch/batch.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/host_buffer.h"
#include "core/machine.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "io/disk/names.h"
#include "io/formats/file_kinds.h"
#include "io/gdal/gdal_process.h"
#include "io/products/product_names.h"
#include "src/batch/books.h"
#include "src/batch/copier.h"
#include "src/batch/existing_output.h"
#include "src/batch/finder.h"
#include "src/batch/image_maker.h"
#include "src/batch/outliers.h"
#include "src/batch/products.h"
#include "src/batch/report.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;
using Status = Outcome::Status;

// The extra memory that a worker thread needs, including PROJ's database.
constexpr size_t kWorkerBytes = 8_MiB;
constexpr size_t kRecycledBytes = 16_MiB;  // For each worker.

class Batch {
 public:
  Batch(const Recipe& recipe, Listing listing, const BatchOptions& batch, const Options& options)
      : batch_(batch),
        options_(options),
        threads_(options.threads.value_or(usable_cores())),
        recipe_(recipe),
        listing_(std::move(listing)),
        items_(in_working_order(listing_, batch.shard.value_or(BatchOptions::Shard{}))),
        session_(options, BatchShape{std::ranges::count(items_, Item::Role::image, &Item::role),
                                     batch.mosaic}),
        books_(batch.to, suffix_of(batch.shard), options),
        ledger_(books_.folder(), batch.to),
        copier_{ledger_, surroundings_, batch.to, options_},
        products_(items_),
        outliers_(recipe),
        summary_{.ignored = listing_.ignored,
                 .report = batch.to / Report::file_name(suffix_of(batch.shard)),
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
    Mosaics* mosaics = options_.dry_run ? nullptr : maker_->mosaics();
    if (mosaics != nullptr) mosaics->do_shared_work(items_);
    not_begun_ = std::ssize(items_);
    {
      std::vector<std::jthread> others(workers - 1);
      for (std::jthread& other : others) other = std::jthread(&Batch::work, this);
      work();
    }
    if (report_) {
      report_->sync();
      books_.upload();
    }
    if (failure_) std::rethrow_exception(failure_);
    if (options_.stop.stop_requested()) {
      throw Interrupted("interrupted after {} of {}; the same command goes on from here", ended_,
                        counted(std::ssize(items_), "input"));
    }
    if (mosaics != nullptr) mosaics->tidy_up();
    books_.close();
    std::ranges::sort(summary_.copies);
    std::ranges::sort(summary_.failures);
    summary_.outliers = outliers_.find();
    for (Outlier& outlier : summary_.outliers) outlier.input = shown_name(outlier.input);
    summary_.seconds = watch_.seconds();
    summary_.peak_memory = peak_resident_memory();
    return std::move(summary_);
  }

 private:
  void prepare() {
    const std::string suffix = suffix_of(batch_.shard);
    maker_.emplace(recipe_, listing_,
                   ImageMaker::Means{batch_, session_, *shares_, ledger_, surroundings_},
                   books_.folder() / (".halotile-mosaic" + suffix));
    summary_.shared = maker_->shared_recipe();
    if (options_.dry_run) return;
    make_folders(batch_.to);
    report_.emplace(books_.folder() / Report::file_name(suffix));
    ledger_.open_for_adding(suffix);
    books_.upload();  // This shows at once whether a bucket can be written.
  }

  bool skip_if_current(const Item& item) {
    throw_if_stopped(options_.stop);
    const Ledger::Entry* entry = ledger_.find(item.name);
    if (entry == nullptr || item.role == Item::Role::manifest) return false;
    Outcome outcome{.input = shown_name(item.input),
                    .output = batch_.to / item.name,
                    .warnings = entry->warnings};
    try {
      const bool is_companion = item.role == Item::Role::companion;
      outcome.copied = is_companion || (entry->call == kFlagsCall && !batch_.copies_nothing());
      // Only its contents tell whether an image with such a name holds flags.
      if (!outcome.copied && names_auxiliary_band(item.input)) return false;
      const std::string call =
          outcome.copied ? (is_companion ? kCopyCall : kFlagsCall) : maker_->call_for(item);
      if (!is_current(ledger_, *entry, item.input, call, surroundings_)) return false;
      maker_->mark_skipped(outcome, entry->recipe);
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
    CopyOrder order{item.input, item.name, kCopyCall};
    if (item.role == Item::Role::manifest) {
      const Products::Others earlier = products_.wait_for_others(item, options_.stop);
      order.call += ' ' + earlier.digest;
      order.trusts_ledger = earlier.are_old;
      order.text = [&] { return products_.revised(item, outcome.output); };
    }
    std::optional<Shares::Share> opening(std::in_place, *shares_, 1, 0);
    throw_if_stopped(options_.stop);
    const Stopwatch watch;
    if (item.role == Item::Role::image) {
      Input input = maker_->open(item);
      if (batch_.copies_nothing() || !holds_flags(item, input)) {
        outcome.seconds = watch.seconds();
        return maker_->make(
            item, std::move(input),
            {std::min<int64_t>(std::ssize(items_), others + threads_ / 2 + 1), items_.size() == 1,
             opening, [&](double share) { advance(item, share); },
             [&](const fs::path& result) { products_.note_result(item, result); }},
            outcome);
      }
      order.call = kFlagsCall;
      order.name = fs::path(item.name).replace_filename(name_of_input(item.input));
      outcome.output = batch_.to / order.name;
    }
    outcome.copied = true;
    outcome.status = copier_.copy(order);
    if (options_.window && has_image_extension(item.input)) {
      add_warning(outcome.warnings, "copied-whole",
                  "it was copied whole, so it does not line up with the --window of the others");
    }
    outcome.seconds = watch.seconds();
  }

  void record(const Item& item, Outcome& outcome) {
    products_.note_ended(item, outcome);
    if (item.role == Item::Role::image) session_.devices().note_image_ended();
    const std::scoped_lock lock(mutex_);
    if (outcome.status == Status::failed) {
      outcome.recipe = {};
      summary_.failures.emplace_back(outcome.input, outcome.error);
    }
    summary_.done += outcome.status == Status::done ? 1 : 0;
    summary_.skipped += outcome.status == Status::skipped ? 1 : 0;
    summary_.on_gpu += outcome.on_gpu ? 1 : 0;
    summary_.warned += outcome.warnings.empty() ? 0 : 1;
    if (outcome.copied && outcome.status == Status::done) summary_.copies.push_back(outcome.input);
    if (!summary_.shared && !batch_.mosaic) outliers_.add(item, outcome.recipe);
    if (report_) {
      report_->add(outcome);
      books_.upload_if_due();
    }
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
  Session session_;
  Books books_;
  Ledger ledger_;
  Surroundings surroundings_;
  Copier copier_;
  Products products_;
  std::optional<Shares> shares_;
  std::optional<ImageMaker> maker_;
  std::optional<Report> report_;
  std::atomic<size_t> next_ = 0;
  std::atomic<int64_t> not_begun_ = 0;

  std::mutex mutex_;  // Guards the members below.
  Outliers outliers_;
  BatchSummary summary_;
  std::map<const Item*, double> parts_done_;
  int64_t ended_ = 0;
  std::exception_ptr failure_;
};

Recipe for_outputs(const Recipe& recipe, const BatchOptions& batch, const Options& options) {
  return recipe.for_output("any." + batch.extension, options.output.format);
}

}  // namespace

Listing list_batch(const Recipe& recipe, const std::vector<std::string>& inputs,
                   const BatchOptions& batch, const Options& options) {
  options.validate();
  if (!options.save_mask.empty())
    throw UsageError(
        "--save-mask names one file, and a batch has many; run a batch of 'retouch --mask-only'");
  if (!options.save_psf.empty()) {
    throw UsageError(
        "--save-psf names one file, and a batch has many; each output's record holds its PSF");
  }
  parse_creation_options(options.output.creation_options);
  if (batch.to.empty() || (is_beyond_disk(batch.to) && !is_in_bucket(batch.to))) {
    throw UsageError("--to {}: give a local folder, or one in s3://, gs:// or az://",
                     batch.to.string());
  }
  return list_inputs(inputs, for_outputs(recipe, batch, options), batch, options);
}

BatchSummary run_batch(const Recipe& recipe, Listing listing, const BatchOptions& batch,
                       const Options& options) {
  if (const auto& shard = batch.shard;
      shard && (shard->count < 1 || shard->index < 0 || shard->index > shard->count)) {
    throw UsageError("--shard {}/{}: give I/N, with I from 1 to N or from 0 to N - 1", shard->index,
                     shard->count);
  }
  std::vector<std::string> names;
  for (const Item& item : listing.items) {
    if (options.input.nodata && item.role == Item::Role::image) names.push_back(item.input);
  }
  Options for_all = options;
  for_all.input = options_for_all(names, options.input, options.stop);
  return Batch(for_outputs(recipe, batch, options), std::move(listing), batch, for_all).run();
}

}  // namespace halotile
