#include "src/batch/mosaics.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "src/batch/copier.h"
#include "src/job/record.h"

namespace halotile {
namespace {

struct OpenedSheet {
  const Item* item;
  std::string stamps;  // Of its files.
  std::optional<Sheet> sheet;
  std::string layer;
  size_t mosaic = 0;
};

// B1 and B2 may also name neighbours in a grid. They are bands if two of them lie in the same
// place.
void find_layers(std::vector<OpenedSheet>& opened) {
  std::set<std::tuple<std::string, double, double>> corners;
  bool has_bands = false;
  for (const OpenedSheet& one : opened) {
    if (!one.sheet || one.item->band.empty() || one.item->product.empty()) continue;
    has_bands |=
        !corners.emplace(one.item->product, one.sheet->geotransform[0], one.sheet->geotransform[3])
             .second;
  }
  for (OpenedSheet& one : opened) one.layer = has_bands ? one.item->band : "";
}

}  // namespace

Mosaics::Mosaics(const Recipe& recipe, const std::vector<const Item*>& items, bool copies_flags,
                 Session& session, std::filesystem::path hidden_stem)
    : hidden_stem_(std::move(hidden_stem)) {
  const Options& options = session.options();
  if (options.window || !options.input.mask.empty()) {
    throw UsageError("--mosaic: it takes whole sheets as they are, and no --window or --mask");
  }
  std::vector<OpenedSheet> opened;
  opened.reserve(items.size());
  for (const Sheet* latest = nullptr; const Item* item : items) {
    throw_if_stopped(options.stop);
    OpenedSheet& one = opened.emplace_back(OpenedSheet{item});
    const auto add_stamp = [&](const std::string& file) {
      const Stamp stamp = Stamp::of(file);
      one.stamps += fmt::format("{} {} {}\n", item->name, stamp.bytes, stamp.modified);
    };
    add_stamp(item->input);
    try {
      Input input = open_input(item->input, {.variable = options.input.variable});
      if (copies_flags && holds_flags(*item, input)) {
        opened.pop_back();
        continue;
      }
      input.ask_servers({});
      std::ranges::for_each(input.files, add_stamp);
      if (std::ranges::any_of(input.files, is_remote)) one.stamps += digest_of_contents(input);
      latest = &one.sheet.emplace(Sheet::of(input, latest));
    } catch (const JobError& error) {
      damaged_[item] = error.what();
    }
  }
  if (!opened.empty() && damaged_.size() == opened.size())
    throw JobError("--mosaic: no sheet can be read: {}", damaged_.begin()->second);

  find_layers(opened);
  std::vector<const OpenedSheet*> models;
  for (OpenedSheet& one : opened) {
    if (!one.sheet) continue;
    one.mosaic = std::ranges::find_if(models,
                                      [&](const OpenedSheet* model) {
                                        return model->layer == one.layer &&
                                               model->sheet->shares_crs(*one.sheet);
                                      }) -
                 models.begin();
    if (one.mosaic == models.size()) models.push_back(&one);
  }
  for (size_t number = 0; number < models.size(); ++number) {
    std::vector<Sheet> sheets;
    std::string stamps;
    for (const OpenedSheet& one : opened) {
      // A sheet that cannot be opened might belong to any mosaic.
      if (!one.sheet || one.mosaic == number) stamps += one.stamps;
      if (one.sheet && one.mosaic == number) sheets.push_back(*one.sheet);
    }
    mosaics_.emplace_back(recipe, std::move(sheets), digest(stamps), session,
                          hidden_stem_.native() + (number > 0 ? fmt::format(".m{}", number) : ""));
  }
  for (const OpenedSheet& one : opened) {
    if (one.sheet) by_item_[one.item] = &mosaics_[one.mosaic];
  }
}

std::optional<Recipe> Mosaics::shared_recipe() const {
  return mosaics_.size() == 1 ? std::optional(mosaics_[0].recipe()) : std::nullopt;
}

const Mosaic* Mosaics::of(const Item& item) const {
  return by_item_.contains(&item) ? by_item_.at(&item) : nullptr;
}

void Mosaics::check(const Item& item) const {
  if (damaged_.contains(&item)) throw JobError("{}", damaged_.at(&item));
  if (const Mosaic* mosaic = of(item)) mosaic->check(shown_name(item.input));
}

void Mosaics::do_shared_work(const std::vector<const Item*>& owed) {
  for (Mosaic& mosaic : mosaics_) {
    if (std::ranges::any_of(owed, [&](const Item* item) { return of(*item) == &mosaic; }))
      mosaic.do_shared_work(owed);
  }
}

// Finds the hidden files by name, because an earlier run may have had different islands.
void Mosaics::tidy_up() const {
  const std::string start = hidden_stem_.filename().native() + '.';
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_of(hidden_stem_), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(start) || name.starts_with('.' + start)) {
      std::filesystem::remove_all(entry.path(), ignored);
    }
  }
}

}  // namespace halotile
