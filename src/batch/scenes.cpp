#include "src/batch/scenes.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "io/read/band_stack.h"
#include "src/job/bind.h"

namespace halotile {
namespace {

Values values_of_band(const Step& settled, size_t band, size_t bands) {
  Values values = settled.values;
  for (const Parameter& parameter : settled.operation->parameters) {
    const auto value = values.find(parameter.name);
    if (parameter.kind != Parameter::Kind::per_band || value == values.end()) continue;
    const std::vector<double>* numbers = value->second.numbers();
    if (numbers != nullptr && numbers->size() == bands) value->second = Value((*numbers)[band]);
  }
  return values;
}

bool leaves_something_open(const Step& step) {
  return std::ranges::any_of(step.arguments().values(),
                             [](const auto& entry) { return entry.second.is_left_to_survey(); });
}

}  // namespace

Scenes::Scenes(const Recipe& recipe, const std::vector<const Item*>& items, const Options& options)
    : recipe_(recipe), options_(options) {
  for (Step step : recipe.steps) {
    if (!step.operation->restores || step.operation->surveys_files_apart) break;
    for (const Parameter& parameter : step.operation->parameters) {
      if (!parameter.for_separate_bands.empty())
        step.values[parameter.name] =
            parameter.parse(parameter.for_separate_bands, step.operation->name);
    }
    shared_.append(std::move(step));
  }
  if (std::ranges::none_of(shared_.steps, leaves_something_open) || !options.input.bands.empty())
    return;
  for (const Item* item : items) {
    if (!item->scene.empty()) scenes_[item->scene].items.push_back(item);
  }
  std::erase_if(scenes_, [](const auto& scene) { return scene.second.items.size() < 2; });
}

Scenes::Scene* Scenes::scene_of(const Item& item) {
  const auto found = scenes_.find(item.scene);
  return found != scenes_.end() ? &found->second : nullptr;
}

std::string Scenes::context_of(const Item& item) {
  Scene* scene = scene_of(item);
  if (scene == nullptr) return {};
  const std::scoped_lock lock(scene->context_mutex);
  if (!scene->context.empty()) return scene->context;
  std::string all;
  for (const Item* band : scene->items) {
    const Stamp stamp = stamp_anywhere(band->input);
    all += fmt::format("{} {} {}\n", band->band, stamp.bytes, stamp.modified);
  }
  return scene->context = digest(all);
}

std::vector<Scenes::Stack> Scenes::stacks_of(const Scene& scene) const {
  std::vector<Stack> stacks;
  for (const Item* item : scene.items) {
    throw_if_stopped(options_.stop);
    try {
      Input input = open_input(item->input, reading_for(recipe_, options_.input));
      const auto stack = std::ranges::find_if(
          stacks, [&](const Stack& one) { return can_stack(one[0].second, input); });
      (stack != stacks.end() ? *stack : stacks.emplace_back()).emplace_back(item, std::move(input));
    } catch (const Error&) {
      // A band that cannot be opened fails in its turn. A store that does not answer fails the
      // survey.
      if (is_in_bucket(item->input))
        BucketAccess::shared()->catalog.refresh(bucket_path(item->input));
    }
  }
  return stacks;
}

void Scenes::survey(Session& session, Stack stack, std::map<const Item*, Share>& shares) const {
  if (stack.size() < 2) return;
  std::vector<Input> bands;
  for (const auto& [item, input] : stack) {
    if (!options_.window) expect_whole(input.source);
    bands.push_back(input);
  }
  BoundRecipe bound;
  try {
    bound = bind(session, shared_, open_stack(bands));
  } catch (const UsageError&) {
    return;  // The values suit single bands only, or each band will say what is wrong with them.
  } catch (const DamageError&) {
    const auto is_damaged = [&](const auto& band) {
      return !find_damage(band.first->input, options_.stop).empty();
    };
    if (std::erase_if(stack, is_damaged) == 0) throw;
    return survey(session, std::move(stack), shares);
  }
  for (size_t band = 0; band < stack.size(); ++band) {
    Share& share = shares[stack[band].first] = {recipe_, bound.warnings};
    for (size_t step = 0; step < shared_.steps.size(); ++step)
      share.recipe.steps[step].values =
          values_of_band(bound.recipe.steps[step], band, stack.size());
    share.recipe.is_settled = shared_.steps.size() == recipe_.steps.size();
  }
}

std::optional<Scenes::Share> Scenes::take_share(const Item& item, const Lend& lend) {
  Scene* scene = scene_of(item);
  if (scene == nullptr) return std::nullopt;
  const std::scoped_lock lock(scene->survey_mutex);
  if (!scene->shares) {
    std::map<const Item*, Share> shares;
    const std::vector<Stack> stacks = stacks_of(*scene);
    lend([&](Session& session) {
      for (const Stack& stack : stacks) survey(session, stack, shares);
    });
    scene->shares = std::move(shares);
  }
  auto share = scene->shares->extract(&item);
  return share ? std::optional(std::move(share.mapped())) : std::nullopt;
}

}  // namespace halotile
