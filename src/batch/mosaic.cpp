#include "src/batch/mosaic.h"

#include "core/text.h"
#include "io/file.h"
#include "io/stamp.h"
#include "io/work_folder.h"
#include "src/batch/shared_survey.h"
#include "src/job_record.h"

namespace halotile {
namespace {

constexpr const char* kName = "the mosaic";

// A feathered tile that only touches a sheet is computed in full.
int64_t margin_of(const std::vector<Chain>& chains, const Options& options) {
  int64_t margin = 0;
  for (const Chain& chain : chains) {
    margin += chain.overlap() + chain.alignment();
    if (chain.exact()) continue;
    const Size tile = chain.links.back().footprint.tile.value_or(Size{8192, 8192});
    margin += options.tile.value_or(std::max(tile.width, tile.height)) + 4 * chain.halo();
  }
  return margin;
}

}  // namespace

Mosaic::Mosaic(const Recipe& recipe, const std::vector<Item>& items, const Options& options,
               Workshop& workshop, std::filesystem::path hidden_file)
    : recipe_(recipe),
      options_(options),
      workshop_(workshop),
      hidden_file_(std::move(hidden_file)) {
  if (options.window || !options.input.mask.empty()) {
    throw UsageError("--mosaic: it takes whole sheets as they are, and no --window or --mask");
  }
  std::string all;
  for (const Item& item : items) {
    throw_if_stopped(options.stop);
    const auto add_stamp = [&](const std::string& file, bool remote_too) {
      const Stamp stamp = Stamp::of(file, remote_too);
      all += fmt::format("{} {} {}\n", item.name, stamp.bytes, stamp.modified);
    };
    add_stamp(item.input, true);
    try {
      const Input input = open_input(item.input, {});
      for (const std::string& file : input.files) add_stamp(file, false);
      sound_.push_back(Sheet::of(input, sound_.empty() ? nullptr : sound_.data()));
    } catch (const JobError& error) {
      damaged_[item.input] = error.what();
    }
  }
  context_ = digest(all);
  lay_out();
  without_damaged_sheets([&] { settle(); });
}

void Mosaic::lay_out() {
  if (sound_.empty())
    throw JobError("--mosaic: no sheet can be read: {}", damaged_.begin()->second);
  sheets_.emplace(sound_);
  for (size_t i = 0; i < sound_.size(); ++i) places_[sound_[i].path] = sheets_->at(i).place;
}

// An error of the whole mosaic does not say whose it is, so then every sheet is read.
template <typename Work>
void Mosaic::without_damaged_sheets(const Work& work) {
  try {
    return work();
  } catch (const JobError&) {
    const size_t dropped = std::erase_if(sound_, [&](const Sheet& sheet) {
      const std::string damage = find_damage(sheet.path, options_.stop);
      if (!damage.empty()) damaged_[sheet.path] = damage;
      return !damage.empty();
    });
    if (dropped == 0) throw;
  }
  lay_out();
  work();
}

void Mosaic::settle() {
  std::vector<Input> whole;
  whole.push_back(sheets_->open(Rect::of(sheets_->size()), kName, options_.input));
  recipe_ = settle_together(recipe_, whole, options_, workshop_);

  result_ = shape_of(whole[0]);
  for (size_t i = 0; i < recipe_.steps.size(); ++i) {
    const auto chains =
        make_chains(Recipe{{recipe_.steps[i]}}.make_stages(result_), result_, options_.halo);
    if (chains.front().junction()) steps_shared_ = i + 1;
    margin_ += margin_of(chains, options_);
    result_ = chains.back().output();
  }
  if (result_.size != sheets_->size()) {
    throw UsageError("--mosaic: the recipe changes the image's size, and sheets would not meet");
  }
}

void Mosaic::do_shared_work() {
  if (steps_shared_ == 0 && !recipe_.points()) return;
  Options options = options_;
  options.output = {.overwrite = true};
  options.on_warning = {};
  Arrangement whole{.workshop = &workshop_, .settled = true};
  without_damaged_sheets([&] {
    Input input = sheets_->open(Rect::of(sheets_->size()), kName, options.input);
    if (steps_shared_ > 0) {
      Recipe first = recipe_;
      first.steps.resize(steps_shared_);
      const std::optional<JobRecord> earlier = find_job_record(hidden_file_);
      whole.fingerprint = fingerprint(first, options, input, context_);
      if (!earlier || earlier->fingerprint != whole.fingerprint) {
        run(first, std::move(input), hidden_file_, options, whole);
      }
      input = open_input(hidden_file_, {});
    }
    if (const std::optional<PointRule> rule = recipe_.points()) {
      Arrangement finding = whole;
      finding.steps_done = steps_shared_;
      finding.destination = [&](const Input& all, const std::vector<Chain>& /*chains*/) {
        return greatest_destination(all.size, *rule, greatest_);
      };
      options.scratch =
          options.scratch.empty() ? folder_of(hidden_file_).string() : options.scratch;
      run(recipe_, std::move(input), "", options, finding);
    }
  });
}

void Mosaic::tidy_up() const {
  std::error_code ignored;
  std::filesystem::remove(hidden_file_, ignored);
  if (is_there(WorkFolder::path_for(hidden_file_))) WorkFolder(hidden_file_).clear();
}

void Mosaic::check(const std::string& sheet) const {
  if (damaged_.contains(sheet)) throw JobError("{}", damaged_.at(sheet));
}

void Mosaic::make_sheet(const Input& sheet, const std::string& output, const Options& options,
                        Arrangement arrangement) const {
  check(sheet.path);
  const Rect place = places_.at(sheet.path);
  arrangement.steps_done = steps_shared_;
  arrangement.destination = [&, place](const Input& /*mosaic*/,
                                       const std::vector<Chain>& /*chains*/) {
    const std::optional<PointRule> rule = recipe_.points();
    return rule ? sheet_point_destination(output, options, sheet, place, *rule, greatest_)
                : sheet_destination(output, options, sheet, place, result_);
  };
  const Rect around = place.grown(margin_);
  const auto run_without = [&](const std::set<std::string>& left_out) {
    Input input = steps_shared_ > 0 ? open_input(hidden_file_, {})
                                    : sheets_->open(around, sheet.path, options.input, left_out);
    input.path = sheet.path;
    std::ranges::copy(sheet.files, std::back_inserter(input.files));
    input.notes = sheet.notes;
    for (const std::string& neighbour : left_out) {
      input.notes.push_back(
          fmt::format("its neighbour {} is damaged, and counts as invalid", neighbour));
    }
    run(recipe_, std::move(input), output, options, arrangement);
  };
  std::set<std::string> damaged;
  try {
    return run_without({});
  } catch (const DamageError&) {
    for (const Sheet& other : sound_) {
      if (places_.at(other.path).clipped(around).empty()) continue;
      const std::string damage = find_damage(other.path, options.stop);
      if (!damage.empty() && other.path == sheet.path) throw DamageError("{}", damage);
      if (!damage.empty()) damaged.insert(other.path);
    }
    if (damaged.empty()) throw;
  }
  run_without(damaged);
}

}  // namespace halotile
