#include "src/batch/shared_survey.h"

#include <map>

#include "core/error.h"
#include "core/text.h"
#include "src/batch/copier.h"
#include "src/job/bind.h"

namespace halotile {
namespace {

constexpr size_t kMostScenes = 16;

}  // namespace

std::string SharedSurvey::kind_of(const Input& input) const {
  const ImageShape shape = shape_of(input);
  if (const auto& describe = recipe_.steps.front().operation->describe_input)
    return describe(shape);
  return fmt::format("{} of {}", counted(shape.bands, "band"), name_of(shape.type));
}

SharedSurvey::SharedSurvey(const Recipe& recipe, const std::vector<const Item*>& items,
                           Session& session)
    : recipe_(recipe) {
  const Options& options = session.options();
  const size_t count = std::min(items.size(), kMostScenes);
  std::map<std::string, std::vector<Input>> by_kind;
  for (size_t share = 0; share < count; ++share) {
    // Sample the first input that opens in each part of the list. Any that do not open fail later,
    // when the batch reaches them.
    for (size_t i = share * items.size() / count; i < (share + 1) * items.size() / count; ++i) {
      try {
        Input input = open_input(items[i]->input, reading_for(recipe, options.input));
        if (holds_flags(*items[i], input) && items.size() > 1) continue;
        by_kind[kind_of(input)].push_back(std::move(input));
        break;
      } catch (const Error&) {
        throw_if_stopped(options.stop);
      }
    }
  }
  if (by_kind.empty()) return;
  auto& [kind, inputs] =
      *std::ranges::max_element(by_kind, {}, [](const auto& entry) { return entry.second.size(); });
  kind_ = kind;
  try {
    recipe_ = bind_together(session, recipe, std::move(inputs)).recipe;
  } catch (const DamageError&) {
    kind_.clear();  // The damaged input was the only one of its kind.
  }
}

void SharedSurvey::check(const Input& input) const {
  if (kind_.empty()) throw JobError("{}: the shared survey could read no input", input.path);
  if (kind_of(input) == kind_) return;
  throw JobError("{}: it has {}, and the shared survey is of {}; give it a batch of its own",
                 input.path, kind_of(input), kind_);
}

}  // namespace halotile
