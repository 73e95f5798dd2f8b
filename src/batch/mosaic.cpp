#include "src/batch/mosaic.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "io/disk/stamp.h"
#include "io/disk/work_folder.h"
#include "src/batch/islands.h"
#include "src/job/record.h"
#include "tiling/solid_fill.h"

namespace halotile {
namespace {

constexpr const char* kName = "the mosaic";

// How far an edge is followed beyond a sheet that has a job of its own, in pixels.
constexpr int64_t kFollowedEdge = 512;

Size feathered_tile_of(const Chain& chain, const Options& options) {
  if (options.tile) return {*options.tile, *options.tile};
  return chain.links.back().footprint.tile.value_or(Size{8192, 8192});
}

// Returns how far around a sheet the chains may read, in pixels. A feathered tile that only touches
// a sheet is still computed in full.
int64_t margin_of(const std::vector<Chain>& chains, const Options& options) {
  int64_t margin = 0;
  for (const Chain& chain : chains) {
    margin += chain.overlap() + chain.alignment();
    if (chain.exact()) continue;
    const Size tile = feathered_tile_of(chain, options);
    margin += std::max(tile.width, tile.height) + 4 * chain.halo();
  }
  return margin;
}

}  // namespace

Mosaic::Mosaic(const Recipe& recipe, std::vector<Sheet> sheets, std::string context,
               Session& session, std::filesystem::path hidden_stem)
    : recipe_(recipe),
      options_(session.options()),
      session_(session),
      hidden_stem_(std::move(hidden_stem)),
      context_(std::move(context)),
      sound_(std::move(sheets)) {
  lay_out();
  without_damaged_sheets([&] { settle(); });
}

void Mosaic::lay_out() {
  if (sound_.empty())
    throw JobError("--mosaic: no sheet can be read: {}", damaged_.begin()->second);
  const std::optional<Fill> fill = sheets_ ? sheets_->fill() : std::nullopt;
  sheets_.emplace(sound_);
  if (fill) sheets_->set_fill(fill);
  overlapping_.clear();
  for (size_t i = 0; i < sound_.size(); ++i) {
    places_[sound_[i].path] = sheets_->at(i).place;
    if (sheets_->at(i).overlaps) overlapping_.insert(sound_[i].path);
  }
}

// Runs `work`. An error from the whole mosaic does not say which sheet caused it, so on failure
// this reads every sheet, drops the damaged ones, and tries once more.
template <typename Work>
void Mosaic::without_damaged_sheets(const Work& work) {
  try {
    return work();
  } catch (const ChangedInputError&) {
    throw;
  } catch (const JobError&) {
    const size_t dropped = std::erase_if(sound_, [&](const Sheet& sheet) {
      const std::string damage = find_damage(sheet.source, options_.stop);
      if (!damage.empty()) damaged_[sheet.path] = damage;
      return !damage.empty();
    });
    if (dropped == 0) throw;
  }
  lay_out();
  work();
}

void Mosaic::settle() {
  const BoundRecipe whole =
      bind(session_, recipe_, sheets_->open({Rect::of(sheets_->size())}, kName, options_.input));
  sheets_->set_fill(whole.input.fill);
  recipe_ = whole.recipe;
  notes_ = whole.input.notes;

  result_ = input_ = shape_of(whole.input);
  steps_shared_ = recipe_.steps.size() - (recipe_.points() ? 1 : 0);
  margin_ = whole.input.layers.encoding.solid_fill ? kSolidFillRun : 0;
  for (size_t i = 0; i < recipe_.steps.size(); ++i) {
    const auto chains =
        make_chains(Recipe{{recipe_.steps[i]}}.make_stages(result_), result_, options_.halo);
    for (const Chain& chain : chains) {
      has_own_store_ = has_own_store_ || chain.pass_store();
      if (!chain.exact()) feathered_tile_ = feathered_tile_of(chain, options_);
    }
    margin_ += margin_of(chains, options_);
    result_ = chains.back().output();
    if (i < steps_shared_) shared_ = result_;
  }
  if (result_.size != sheets_->size()) {
    throw UsageError("--mosaic: the recipe changes the image's size, and sheets would not meet");
  }
}

// Opens `part` of the mosaic, with the origins and sparse bands found by examining the whole.
Input Mosaic::open(const Sheets::View& view, const std::string& name) const {
  Input input = sheets_->open(view, name, options_.input);
  input.examined = true;
  input.layers.encoding.origins = input_.origins;
  input.sparse_bands = input_.sparse_bands;
  return input;
}

Input Mosaic::open_hidden(const Island& island) const {
  Input input = open_input(island.file, {});
  input.examined = true;
  if (exceeds_float32(input.layers.encoding.type)) input.layers.encoding.origins = shared_.origins;
  input.sparse_bands = shared_.sparse_bands;
  if (sheets_->fill() && !shared_.derived && input.may_have_fill())
    input.take_fill(*sheets_->fill());
  return input;
}

// Returns whether the island needs a hidden file for the `owed` sheets: either a stage needs the
// whole image, or separate jobs would compute over 1.5 times the island's area in feathered tiles.
bool Mosaic::repays_sharing(const Island& island, const std::vector<const Item*>& owed) const {
  const Size tile = feathered_tile_.area() > 0 ? feathered_tile_ : sheets_->size();
  const Grid tiles{Rect::of(sheets_->size()), tile};
  const int64_t feather = std::min(tile.width, tile.height) / 32;  // A rough estimate.
  int64_t apart = 0;
  for (const Item* item : owed) {
    const auto place = places_.find(shown_name(item->input));
    if (place == places_.end() || !island.sheets.contains(place->second) ||
        overlapping_.contains(place->first))
      continue;
    if (has_own_store_) return true;
    apart += tiles.touched_by(place->second.grown(feather)).area();
  }
  return feathered_tile_.area() > 0 &&
         2 * apart > 3 * tiles.touched_by(island.area.grown(feather)).area();
}

void Mosaic::make_hidden_file(Island& island, size_t number) {
  island.file = hidden_stem_.native() + (number > 0 ? fmt::format(".{}.tif", number) : ".tif");
  Options options = options_;
  options.on_warning = {};
  options.output = {.type = options_.output.type, .overwrite = true};
  if (recipe_.points() && !shared_.derived) {
    // Use floats, so that values are not rounded before the last step.
    options.output.type = shared_.origins.empty() ? PixelType::float32 : PixelType::float64;
  }
  if (island.area.size() != sheets_->size()) options.window = island.area;
  Recipe first = recipe_;
  first.steps.resize(steps_shared_);
  Input input = open({island.sheets}, kName);
  input.extent = island.sheets;

  const JobIdentity identity{fingerprint(first, options, input, context_)};
  const std::optional<JobRecord> earlier = find_job_record(island.file);
  if (earlier && identity.matches(earlier->identity) &&
      find_damage(island.file, options.stop).empty()) {
    return;
  }
  Session session(session_, options);
  const BoundRecipe bound = bind(session, first, std::move(input));
  render_to_file(session, bound, image_destination(image_target(island.file, options, bound)),
                 {island.file, identity});
}

// Returns the recipe for a sheet's job. A `hidden` file already holds the result of the shared
// steps, so those are marked as applied.
Recipe Mosaic::recipe_for(bool hidden) const {
  Recipe recipe = recipe_;
  recipe.applied_steps = hidden ? steps_shared_ : 0;
  return recipe;
}

void Mosaic::add_peaks(const Island& island, PeakTally& tally) {
  Options options = options_;
  options.on_warning = {};
  if (options.scratch.empty()) options.scratch = folder_of(hidden_stem_);
  const bool hidden = !island.file.empty();
  const Rect area =
      hidden ? island.sheets.translated(-island.area.x, -island.area.y) : island.sheets;
  Session session(session_, options);
  render(session,
         bind(session, recipe_for(hidden),
              hidden ? open_hidden(island) : open({island.sheets}, kName)),
         *tally_destination(area, recipe_.points().value(), tally));
}

void Mosaic::do_shared_work(const std::vector<const Item*>& owed) {
  without_damaged_sheets([&] {
    std::vector<Rect> places;
    places.reserve(sound_.size());
    for (const Sheet& sheet : sound_) places.push_back(places_.at(sheet.path));
    islands_.clear();
    PeakTally tally;
    for (const Rect& sheets : islands_among(places, margin_)) {
      // Finding points reads beyond the sheets, and must not mistake the hidden file's edge for the
      // image's.
      const Rect area = sheets.grown(recipe_.points() ? margin_ : 0);
      Island& island =
          islands_.emplace_back(Island{sheets, area.clipped(Rect::of(sheets_->size()))});
      if (repays_sharing(island, owed) || (has_own_store_ && recipe_.points())) {
        make_hidden_file(island, islands_.size() - 1);
      }
      if (recipe_.points()) add_peaks(island, tally);
    }
    greatest_ = tally.greatest();
  });
}

void Mosaic::check(const std::string& sheet) const {
  if (damaged_.contains(sheet)) throw JobError("{}", damaged_.at(sheet));
}

void Mosaic::make_sheet(Session& job, Input sheet, const OutputFile& file) const {
  if (sheets_->fill() && sheet.may_have_fill()) sheet.take_fill(*sheets_->fill());
  expect_whole(sheet.source);
  const Options& options = job.options();
  check(sheet.path);
  const Rect place = places_.at(sheet.path);
  const auto island = std::ranges::find_if(
      islands_, [&](const Island& one) { return !one.file.empty() && one.sheets.contains(place); });
  const bool hidden = island != islands_.end() && !overlapping_.contains(sheet.path);
  const Rect within = hidden ? place.translated(-island->area.x, -island->area.y) : place;
  const auto destination_for = [&](const BoundRecipe& bound) {
    if (const std::optional<PointRule> rule = recipe_.points()) {
      return sheet_point_destination(file.path, options, sheet, within, *rule, greatest_);
    }
    if (recipe_.makes_lines) return sheet_line_destination(file.path, options, sheet, within);
    ImageShape result = result_;
    result.origins = bound.result().origins;
    return sheet_destination(file.path, options, sheet, within, result);
  };
  const Rect around = place.grown(margin_ + (has_own_store_ ? kFollowedEdge : 0));
  const auto run_without = [&](const std::set<std::string>& left_out) {
    Input input = hidden ? open_hidden(*island) : open({around, left_out, sheet.path}, sheet.path);
    if (!hidden && has_own_store_) input.extent = around.clipped(Rect::of(input.size));
    input.path = sheet.path;
    std::ranges::copy(sheet.files, std::back_inserter(input.files));
    input.notes = sheet.notes;
    std::ranges::copy(notes_, std::back_inserter(input.notes));
    for (const std::string& neighbour : left_out) {
      add_warning(input.notes, "neighbour-damaged",
                  "its neighbour {} is damaged, and counts as invalid", neighbour);
    }
    const BoundRecipe bound = bind(job, recipe_for(hidden), std::move(input));
    render_to_file(job, bound, destination_for(bound), file);
  };
  std::set<std::string> damaged;
  try {
    return run_without({});
  } catch (const DamageError&) {
    for (const Sheet& other : sound_) {
      if (places_.at(other.path).clipped(around).empty()) continue;
      const std::string damage = find_damage(other.source, options.stop);
      if (!damage.empty() && other.path == sheet.path) throw DamageError("{}", damage);
      if (!damage.empty()) damaged.insert(other.path);
    }
    if (damaged.empty()) throw;
  }
  run_without(damaged);
}

}  // namespace halotile
