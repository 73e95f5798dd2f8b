#include "src/job/run.h"

#include <fmt/ranges.h>
#include <algorithm>

#include "core/machine.h"
#include "core/stopwatch.h"
#include "io/disk/names.h"
#include "src/job/collar.h"
#include "src/job/frozen_job.h"
#include "src/job/mask_job.h"
#include "src/job/pages.h"
#include "src/job/small_files.h"
#include "tiling/checkpoints.h"

namespace halotile {
namespace {

std::string in_words(const BlockLayout& blocks) {
  const auto& [area, cell] = blocks.grid;
  return fmt::format("{},{},{},{} in {}x{} of {} {}{}", area.x, area.y, area.width, area.height,
                     cell.width, cell.height, blocks.encoding.planes(),
                     name_of(blocks.encoding.type), blocks.encoding.white ? ", inverted" : "");
}

// Describes how the input is read, its origins and its sparse bands, on which the pixels of every
// pass also depend.
std::string in_words(const Input& input) {
  const std::vector<double>& origins = input.layers.encoding.origins;
  const ColourSpace space = input.description.space;
  std::string words = space != ColourSpace::plain ? fmt::format(" as {}", name_of(space)) : "";
  if (format_of(input.driver).reading.open != nullptr) words += " by " + input.driver;
  if (const std::optional<Fill>& fill = input.fill)
    words += fmt::format(" around {}{}", static_cast<double>(fill->value),
                         fill->only_solid ? " in solid areas" : "");
  if (input.description.has_classes()) words += " as classes";
  if (origins.empty() && input.sparse_bands.empty()) return words;
  return words + fmt::format(" from {} without {}", fmt::join(origins, ","),
                             fmt::join(input.sparse_bands, ","));
}

class FileJob {
 public:
  // Locks the output, and reads its journal.
  FileJob(Session& session, const OutputFile& file, Recipe recipe)
      : session_(session), file_(file), recipe_(std::move(recipe)) {
    if (session.options().dry_run) return;
    folder_.emplace(file.path, session.options().scratch);
    journal_ = Journal::read(folder_->journal(), file.path);
    if (!journal_) return;
    frozen_ = FrozenJob::from_line(journal_->job);
    const bool matches = frozen_ && file.identity.matches(frozen_->identity);
    if (std::optional<Recipe> settled = matches ? frozen_->settle(recipe_) : std::nullopt) {
      recipe_ = std::move(*settled);
    } else {
      starts_afresh_ = true;
      frozen_.reset();
      journal_.reset();
    }
  }

  // Returns the recipe, with the journal's values if the job is being resumed.
  const Recipe& recipe() const { return recipe_; }

  OutputSite site() const { return {file_.path, folder_ ? folder_->bytes_on_disk() : 0}; }

  Summary render(PreparedJob job) {
    recall_earlier_run(job.bound);
    Render render(session_, job.bound, *job.destination, site());
    Summary& summary = render.summary();
    if (starts_afresh_) {
      session_.warn({"journal-discarded",
                     "{} was begun from another input or recipe, and starts afresh", file_.path},
                    summary.warnings);
    }
    render.plan();
    if (folder_) {
      if (!journal_) render.verify_input();
      render.run_passes([&](Control& control) { return begin(*folder_, job, summary, control); });
      render.finish();
      const Stopwatch watch;
      throw_if_stopped(session_.options().stop);
      folder_->commit(session_.options().output.overwrite, job.bound.input.files, [&] {
        if (file_.before_commit) file_.before_commit(summary, folder_->result());
      });
      summary.commit_seconds += watch.seconds();
    }
    summary.set_total_seconds(watch_.seconds());
    summary.peak_memory = peak_resident_memory();
    return std::move(summary);
  }

  // Runs `work`. If it throws, keeps or discards the unfinished result according to the error, and
  // says in the message when work was kept.
  Summary guard(const Input& input, const std::function<Summary()>& work) try {
    try {
      return work();
    } catch (...) {
      if (!session_.options().keeps_work) discard_work();
      throw;
    }
  } catch (const Interrupted&) {
    if (!has_journal()) throw;
    throw Interrupted("interrupted; the same command goes on from here");
  } catch (const ChangedInputError&) {
    discard_work();
    throw;
  } catch (const PrecisionError&) {
    discard_work();
    throw;
  } catch (const DamageError&) {
    if (std::ranges::any_of(input.files, is_remote)) throw;
    discard_work();  // Repairing a local file changes it, so the job would start afresh anyway.
    check_unchanged(input.versions);  // A file that is being rewritten can look damaged.
    throw;
  } catch (const ShareTooSmall&) {
    throw;
  } catch (const PathError& error) {
    throw PathError(error.code, "{}", with_waiting_work(error));
  } catch (const JobError& error) {
    if (!has_journal()) throw;
    throw JobError("{}", with_waiting_work(error));
  }

 private:
  bool has_journal() const { return folder_ && folder_->is_kept(); }

  void discard_work() {
    if (folder_) folder_->keep(false);
  }

  std::string with_waiting_work(const Error& error) const {
    if (!folder_ || !has_journal()) return error.what();
    return fmt::format("{}; what is done so far waits in {}", error.what(),
                       folder_->path().string());
  }

  void recall_earlier_run(BoundRecipe& bound) const {
    if (!frozen_) return;
    bound.grids = frozen_->grids;
    bound.on_gpu = frozen_->on_gpu;
    for (const Warning& warning : frozen_->warnings) session_.warn(warning, bound.warnings);
  }

  // Resumes the journal if it describes the same blocks, and otherwise starts a new one. Returns
  // the record to store with the result.
  std::string begin(WorkFolder& folder, const PreparedJob& job, const Summary& summary,
                    Control& control) {
    const Input& input = job.bound.input;
    // If there are checkpoints already, this is a retry after a GPU failure.
    if (checkpoints_) journal_ = Journal::read(folder.journal(), file_.path);
    std::vector<std::string> blocks;
    blocks.reserve(summary.plan.passes.size());
    for (const PlannedPass& pass : summary.plan.passes) {
      blocks.push_back(
          in_words(pass.pass_store ? pass.store.takes : job.destination->needs().blocks) +
          in_words(input));
    }
    if (!journal_ || !frozen_ || blocks != frozen_->blocks) {
      folder.clear();
      frozen_ = FrozenJob::of(file_.identity, summary);
      frozen_->warnings = job.bound.warnings;
      frozen_->blocks = blocks;
      frozen_->record = file_.record ? *file_.record
                                     : make_job_record(summary, session_.options(), input,
                                                       file_.identity, session_.in_batch());
      journal_ = {frozen_->to_line()};
    }
    // A batch of photos would be bound by the disk if each synced its staging file.
    const double interval = session_.in_batch() && job.destination->needs().commit_computes
                                ? 3
                                : Checkpoints::kUsualInterval;
    control.checkpoints =
        &checkpoints_.emplace(folder, std::move(*journal_), job.bound.chains.size(), interval);
    return frozen_->record;
  }

  Stopwatch watch_;
  Session& session_;
  const OutputFile& file_;
  Recipe recipe_;
  std::optional<WorkFolder> folder_;  // Empty in a dry run.
  std::optional<Journal::Contents> journal_;
  std::optional<FrozenJob> frozen_;
  bool starts_afresh_ = false;
  std::optional<Checkpoints> checkpoints_;
};

}  // namespace

PreparedJob prepare_file(Session& session, const Recipe& recipe, Input input,
                         const OutputSite& site) {
  const auto choose = [&](const BoundRecipe& bound) {
    return file_destination(site.path, session.options(), bound);
  };
  PreparedJob job = prepare(session, recipe, std::move(input), choose, site);
  Input& opened = job.bound.input;
  if (!session.options().input.all_valid && has_untagged_collar(opened))
    opened.notes.push_back(collar_warning(opened));
  return job;
}

Summary render_to_file(Session& session, BoundRecipe bound,
                       std::unique_ptr<Destination> destination, const OutputFile& file) {
  FileJob job(session, file, bound.recipe);
  return job.guard(bound.input, [&] { return job.render({bound, std::move(destination)}); });
}

Summary run(Session& session, const Recipe& recipe, Input input, const OutputFile& file) {
  check_output_path(file.path, input.files, session.options().output.overwrite);
  if (!session.options().window && !session.options().dry_run) expect_whole(input.source);
  if (!input.pages.empty()) return run_pages(session, recipe, input, file);
  FileJob job(session, file, recipe);
  return job.guard(
      input, [&] { return job.render(prepare_file(session, job.recipe(), input, job.site())); });
}

Summary run(const Recipe& asked, Input input, const std::string& output, const Options& options) {
  const Recipe recipe = asked.for_output(output, options.output.format);
  Session session(options);
  input.ask_servers(options.window);
  const OutputFile file{output, JobIdentity::of(recipe, options, input)};
  std::vector<std::string> files = input.files;
  files.push_back(output);
  if (!options.save_psf.empty()) check_psf_file(recipe, options, files);
  std::optional<MaskJob> mask;
  if (!options.save_mask.empty()) {
    std::vector<std::string> others = files;
    if (!options.save_psf.empty()) others.push_back(options.save_psf);
    mask.emplace(recipe, input, options, others);
  }
  Summary summary = run(session, recipe, std::move(input), file);
  if (!options.save_psf.empty()) save_psf(session, summary.recipe, files);
  if (mask) mask->write();
  return summary;
}

Summary run(const Recipe& recipe, const std::string& input, const std::string& output,
            const Options& options) {
  options.validate();
  const Stopwatch watch;
  Summary summary = run(recipe, open_for(recipe, input, options.input), output, options);
  summary.set_total_seconds(watch.seconds());
  return summary;
}

}  // namespace halotile
