#include "src/job/pages.h"

#include <fcntl.h>

#include <algorithm>

#include "core/machine.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "io/disk/work_folder.h"
#include "io/metadata/stack_layout.h"
#include "io/tiff/pages.h"
#include "io/write/output_format.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

class PagesJob {
 public:
  PagesJob(Session& session, const Recipe& recipe, const Input& input, const OutputFile& file)
      : session_(session),
        recipe_(recipe),
        input_(input),
        file_(file),
        layout_(input.source, input.pages[0]) {}

  Summary plan() {
    Summary summary = run_page(0, file_.path);
    summary.most_disk *= 2 * count();
    return finished(std::move(summary));
  }

  Summary run(WorkFolder& folder) {
    const fs::path own =
        folder.path() / digest(file_.identity.fingerprint + file_.identity.contents);
    if (!is_there(own)) folder.clear();
    // Each result has the output's name, which its record holds.
    std::vector<fs::path> results(count());
    for (size_t page = 0; page < count(); ++page)
      results[page] = own / std::to_string(page + 1) / fs::path(file_.path).filename();

    // The first page comes last and is always made, for its summary.
    Summary summary;
    for (size_t turn = 1; turn <= count(); ++turn) {
      const size_t page = turn % count();
      if (page == 0 || !is_there(results[page])) {
        make_folders(results[page].parent_path());
        summary = run_page(page, results[page]);
      }
      folder.keep(true);
      ++done_;
    }
    join(results, folder);
    summary = finished(std::move(summary));
    folder.commit(session_.options().output.overwrite, input_.files, [&] {
      if (file_.before_commit) file_.before_commit(summary, folder.result());
    });
    return summary;
  }

 private:
  size_t count() const { return input_.pages.size(); }

  Options options_for(size_t page) {
    Options options = session_.options();
    options.input.page = static_cast<int>(page + 1);
    options.input.page_directory = input_.pages[page];
    options.output.overwrite = true;
    options.output.is_page = true;
    if (layout_.is_imagej_stack()) {
      std::vector<std::string>& pairs = options.output.creation_options;
      pairs.insert(pairs.begin(), {"TILED=NO", "COMPRESS=NONE"});
    }
    options.on_warning = [this, page](const Warning& warning) {
      if (std::ranges::count(warnings_, warning.code, &Warning::code) == 0)
        session_.warn({warning.code, "page {}, and any like it: {}", page + 1, warning.text},
                      warnings_);
    };
    options.on_progress = [this](const Progress& progress) {
      if (!session_.options().on_progress || progress.phase != "processing") return;
      session_.options().on_progress(
          {progress.phase, std::llround(1000 * (static_cast<double>(done_) + progress.share())),
           1000 * std::ssize(input_.pages)});
    };
    return options;
  }

  Summary run_page(size_t page, const std::string& path) {
    Session session(session_, options_for(page));
    Input input = open_for(recipe_, input_.source, session.options().input);
    input.path = input_.path;
    Summary summary = halotile::run(session, recipe_, std::move(input), {path, file_.identity});
    survey_seconds_ += summary.survey_seconds;
    pass_seconds_ += summary.pass_seconds;
    return summary;
  }

  void join(const std::vector<fs::path>& results, const WorkFolder& folder) {
    StackLayout::Changes changes{
        .has_own_name = fs::path(input_.path).filename() == results[0].filename(),
        .is_rescaled = session_.options().output.depth.has_value()};
    for (size_t page = 0; page < count(); ++page)
      layout_.compare(input_.pages[page], first_tags_of(File(results[page], O_RDONLY, file_.path)),
                      changes);
    const auto edit = [&](size_t page, TiffDirectory& tags) {
      layout_.name_page(input_.pages[page], tags);
      if (page > 0 || layout_.describe(tags, changes)) return;
      session_.warn({"stack-layout-lost",
                     "the text that arranges the pages of {} is not true of the results, which are "
                     "plain pages",
                     input_.path},
                    warnings_);
    };
    folder.clear_result();
    join_tiffs(results, File(folder.result(), O_WRONLY | O_CREAT, file_.path), edit, file_.path,
               session_.options().stop);
    for (const fs::directory_entry& sidecar : fs::directory_iterator(results[0].parent_path())) {
      if (sidecar.path() != results[0])
        rename_file(sidecar, folder.result().replace_filename(sidecar.path().filename()),
                    file_.path);
    }
    check_unchanged(input_.versions);
  }

  Summary finished(Summary summary) const {
    summary.output = file_.path;
    summary.pages = std::ssize(input_.pages);
    summary.checked_range = {};
    summary.warnings = warnings_;
    summary.survey_seconds = survey_seconds_;
    summary.pass_seconds = pass_seconds_;
    summary.set_total_seconds(watch_.seconds());
    summary.peak_memory = peak_resident_memory();
    return summary;
  }

  Stopwatch watch_;
  Session& session_;
  const Recipe& recipe_;
  const Input& input_;
  const OutputFile& file_;
  StackLayout layout_;
  size_t done_ = 0;
  Warnings warnings_;
  double survey_seconds_ = 0;
  double pass_seconds_ = 0;
};

}  // namespace

Summary run_pages(Session& session, const Recipe& recipe, const Input& input,
                  const OutputFile& file) {
  if (recipe.geometry() ||
      !format_of(choose_driver(file.path, session.options().output.format)).holds.pages) {
    throw UsageError("{} has {} pages, and {} can hold only one; {}choose one with --page 1",
                     input.path, input.pages.size(), file.path,
                     recipe.geometry() ? "" : "write a plain .tif, or ");
  }
  session.measure_process();
  PagesJob job(session, recipe, input, file);
  if (session.options().dry_run) return job.plan();
  WorkFolder folder(file.path, session.options().scratch);
  try {
    return job.run(folder);
  } catch (const Interrupted&) {
    folder.keep(true);
    throw Interrupted("interrupted; the same command goes on from here");
  } catch (const ShareTooSmall&) {
    throw;
  } catch (const PathError& error) {
    if (!folder.is_kept()) throw;
    throw PathError(error.code, "{}; the pages that are done wait in {}", error.what(),
                    folder.path().string());
  } catch (const Error&) {
    folder.keep(false);
    throw;
  }
}

}  // namespace halotile
