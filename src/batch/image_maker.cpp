#include "src/batch/image_maker.h"

#include <algorithm>

#include "core/stopwatch.h"
#include "io/disk/names.h"
#include "io/disk/work_folder.h"
#include "io/products/product_names.h"
#include "io/write/output_format.h"
#include "io/write/vector_file.h"
#include "src/batch/existing_output.h"
#include "src/job/planner.h"
#include "src/job/record.h"

namespace halotile {
namespace {

// An image gets one thread for this many values (pixels times bands). With fewer values for each
// thread, the threads are better spent on several images at once.
constexpr int64_t kValuesForThread = 16 << 20;
// Only one thread can decode a JPEG or a PNG, and meanwhile any others would wait.
constexpr int64_t kSequentialValuesForThread = 128 << 20;

bool makes_plain_images(const Recipe& recipe) {
  const std::vector<Chain> chains = usual_chains(recipe);
  return !recipe.geometry() && !chains.empty() && chains.back().output().storage == nullptr;
}

// Returns whether the input's own kind of TIFF, such as COG, can take the result.
bool can_keep_kind(const Item& item, const Input& input, const OutputOptions& output) try {
  const Encoding& encoding = input.layers.encoding;
  if (input.own_driver == input.driver || input.own_driver.empty() || !input.pages.empty() ||
      encoding.bits > 0 || encoding.premultiplied || choose_driver(item.name, "") != input.driver) {
    return false;
  }
  check_creation_options(input.own_driver, parse_creation_options(output.creation_options));
  return true;
} catch (const UsageError&) {
  return false;
}

}  // namespace

struct ImageMaker::Job {
  const Item& item;
  const Turn& turn;
  Recipe recipe;
  Input input;
  Ledger::Entry sourced;
};

ImageMaker::ImageMaker(Recipe recipe, const Listing& listing, const Means& means,
                       const std::filesystem::path& hidden_stem)
    : means_(means),
      options_(means.session.options()),
      recipe_(std::move(recipe)),
      makes_plain_images_(makes_plain_images(recipe_)) {
  std::vector<const Item*> images;
  for (const Item& item : listing.items) {
    if (item.role == Item::Role::image) images.push_back(&item);
  }
  if (means.batch.mosaic) {
    mosaics_.emplace(recipe_, images, !means.batch.copies_nothing(), means.session, hidden_stem);
  } else if (means.batch.shared_survey) {
    recipe_ = survey_.emplace(recipe_, images, means.session).recipe();
  } else {
    scenes_.emplace(recipe_, images, options_);
  }
}

std::optional<Recipe> ImageMaker::shared_recipe() const {
  if (mosaics_) return mosaics_->shared_recipe();
  return survey_ ? std::optional(recipe_) : std::nullopt;
}

const Recipe& ImageMaker::recipe_for(const Item& item) const {
  return mosaic_of(item) != nullptr ? mosaic_of(item)->recipe() : recipe_;
}

std::string ImageMaker::context_for(const Item& item) {
  if (const Mosaic* mosaic = mosaic_of(item)) return mosaic->context();
  return scenes_ ? scenes_->context_of(item) : "";
}

std::string ImageMaker::call_for(const Item& item) {
  return digest_of_call(recipe_for(item), options_) + context_for(item) +
         (options_.input.keeps_own_nodata ? "+" : "") +
         (means_.batch.copies_nothing() ? " of all" : "");
}

Input ImageMaker::open(const Item& item) const {
  if (mosaics_) mosaics_->check(item);
  Input input = mosaics_ ? open_input(item.input, options_.input)
                         : open_for(recipe_, item.input, options_.input);
  // GDAL has read these from the product's own metadata, and would write them to a new sidecar.
  if (!mission_product_of(item.input).empty() && !means_.batch.copies_nothing()) {
    for (const char* domain : {"IMD", "IMAGERY"}) input.description.metadata.erase(domain);
  }
  return input;
}

Options ImageMaker::options_for(const Item& item, const Input& input) const {
  Options options = options_;
  if (input.kept_own_nodata) options.input.nodata.reset();
  std::string& format = options.output.format;
  if (format.empty()) format = item.format;
  if (format.empty() && makes_plain_images_ && can_keep_kind(item, input, options.output))
    format = input.own_driver;
  return options;
}

void ImageMaker::mark_skipped(Outcome& outcome, const std::string& recipe) const {
  outcome.status = Outcome::Status::skipped;
  if (!recipe.empty()) outcome.recipe = parse_stored_recipe(recipe);
  if (options_.dry_run || !is_there(WorkFolder::path_for(outcome.output, options_.scratch))) return;
  WorkFolder(outcome.output, options_.scratch).clear();
}

void ImageMaker::make(const Item& item, Input input, const Turn& turn, Outcome& outcome) {
  if (survey_) survey_->check(input);
  input.ask_servers(options_.window);
  Options options = options_for(item, input);
  Job job{item, turn, recipe_for(item), std::move(input)};
  Ledger::Entry& sourced = job.sourced =
      entry_for(call_for(item), item.input, job.input.versions, means_.surroundings);
  sourced.identity = JobIdentity::of(job.recipe, options, job.input, context_for(item));

  const ExistingOutput existing = inspect_output(means_.ledger, item.name, outcome.output, sourced,
                                                 recipe_.geometry().has_value(), options_.stop);
  if (existing.kind == ExistingOutput::Kind::finished) {
    mark_skipped(outcome, existing.recipe);
    const Ledger::Entry* earlier = means_.ledger.find(item.name);
    if (earlier != nullptr) outcome.warnings = earlier->warnings;
    if (options_.dry_run) return;
    sourced.edited = existing.edited;
    describe_kept_files(sourced, item.name, outcome.output, earlier);
    return enter(sourced, outcome, false);
  }
  if (existing.kind == ExistingOutput::Kind::foreign && !options_.output.overwrite)
    throw_foreign(outcome.output, existing);
  outcome.status = Outcome::Status::done;
  if (options_.dry_run) return;
  turn.opening.reset();

  // The scene's other bands wait for its survey, so that takes all the threads.
  const int all = means_.session.threads();
  const auto lend = [&](const std::function<void(Session&)>& survey) {
    Options quiet = options_;
    quiet.on_warning = {};
    quiet.on_progress = {};
    with_share(quiet, all, turn.is_alone, survey);
  };
  if (auto share = scenes_ ? scenes_->take_share(item, lend) : std::nullopt) {
    job.recipe = std::move(share->recipe);
    std::ranges::copy(share->warnings, std::back_inserter(job.input.notes));
  }

  options.output.overwrite |= existing.kind != ExistingOutput::Kind::vacant;
  options.on_warning = [&](const Warning& warning) { outcome.warnings.push_back(warning); };
  options.on_progress = [&](const Progress& progress) {
    if (progress.phase == "processing") turn.on_progress(progress.share());
  };
  // Share the threads among the images that remain, so that the last few get more each.
  const int64_t values = job.input.size.area() * job.input.layers.encoding.bands();
  const bool is_sequential = job.input.layers.readers.front()->layout().sequential;
  const int64_t for_thread = is_sequential ? kSequentialValuesForThread : kValuesForThread;
  const int64_t threads = std::max(ceil_div(values, for_thread), all / turn.company);
  with_share(options, static_cast<int>(std::min<int64_t>(threads, all)), turn.is_alone,
             [&](Session& session) { run_job(session, job, outcome); });
}

// Runs `work` with a part of the threads and the memory, and again with more if that is too little.
void ImageMaker::with_share(Options options, int threads, bool is_alone,
                            const std::function<void(Session&)>& work) const {
  const size_t all = means_.session.memory().for_buffers();
  const size_t for_thread = all / means_.session.threads();
  size_t memory = is_alone ? all : std::min(all, std::max(kLeastShare, for_thread * threads / 2));
  for (;;) {
    try {
      Shares::Share share(means_.shares, threads, memory);
      throw_if_stopped(options.stop);
      options.threads = threads;
      Session session(means_.session, options, memory);
      session.on_winding_down = [&](int fewer) { share.keep_at_most(fewer); };
      return work(session);
    } catch (const ShareTooSmall& needed) {
      memory = std::min(all, std::max(needed.bytes, memory) * 3 / 2);
      threads = std::max(threads, static_cast<int>(memory / (for_thread + 1)));
    }
  }
}

void ImageMaker::run_job(Session& session, const Job& job, Outcome& outcome) const {
  const Stopwatch watch;
  outcome.warnings.clear();
  Ledger::Entry entry = job.sourced;
  const auto before_commit = [&](const Summary& summary, const std::filesystem::path& result) {
    outcome.recipe = summary.recipe;
    outcome.device = name_of(summary.devices);
    outcome.on_gpu = !summary.devices.gpus.empty();
    describe_new_files(entry, job.item.name, result, summary.checked_range);
    job.turn.on_result(result);
    // A CSV or FlatGeobuf file holds no job record, so its ledger entry must survive a power cut.
    enter(entry, outcome, drops_metadata(summary.format));
  };
  const OutputFile file{
      .path = outcome.output, .identity = entry.identity, .before_commit = before_commit};
  make_folders(folder_of(outcome.output));
  if (const Mosaic* mosaic = mosaic_of(job.item)) {
    mosaic->make_sheet(session, job.input, file);
  } else {
    run(session, job.recipe, job.input, file);
  }
  if (is_in_bucket(outcome.output)) {
    restamp(entry, means_.batch.to);
    enter(entry, outcome, false);
  }
  outcome.seconds += watch.seconds();
}

void ImageMaker::enter(Ledger::Entry& entry, const Outcome& outcome, bool durable) const {
  entry.recipe = outcome.recipe.resolved();
  entry.warnings = outcome.warnings;
  means_.ledger.add(entry, durable);
}

}  // namespace halotile
