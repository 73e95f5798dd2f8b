#include "src/view/showing.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.h"
#include "src/view/request_recipe.h"

namespace halotile::view {
namespace {

// A result that depends on the whole image is made whole if the image has at most this many pixels.
constexpr int64_t kLargestWhole = 16'777'216;

// Takes the device and the tile grids of the job on the whole image, which decide the last digits.
void follow_whole_job(Session& whole, BoundRecipe& bound) {
  MemoryResult unused;
  const auto destination = memory_destination(whole.options(), bound, {}, unused);
  Render job(whole, bound, *destination);
  job.plan();
  bound.grids = job.summary().plan.grids();
  bound.on_gpu = !job.summary().devices.gpus.empty();
}

std::shared_ptr<MemoryImage> as_pixels(const std::vector<Point>& points, const Rect& window) {
  auto image = std::make_shared<MemoryImage>(Encoding::working(1, false), window);
  for (const Point& point : points) *image->floats().first.at(point.column, point.row) = 255;
  return image;
}

}  // namespace

std::string reading_of(const Input& input) {
  return fmt::format("{} {}", input.fill.has_value(), input.layers.encoding.origins);
}

Showing show(Workplace& workplace, const Recipe& recipe, const Showing* like,
             const std::stop_token& stop) {
  Showing showing;
  BoundRecipe& bound = showing.bound;
  if (like != nullptr && !std::ranges::equal(like->bound.recipe.steps, recipe.steps, {},
                                             &Step::operation, &Step::operation)) {
    like = nullptr;
  }
  workplace.surveying().run(stop, [&](Session& session) {
    bound = like != nullptr
                ? bind(session, with_values_of(like->bound.recipe, recipe), like->bound.input)
                : bind(session, recipe, workplace.opened_for(recipe));
  });
  if (like != nullptr) bound.warnings = like->bound.warnings;
  if (bound.result().size != bound.input.size) {
    throw UsageError("the recipe changes the image's size, so before and after would not match");
  }
  bound.survey_memory = 0;
  showing.id = digest(bound.recipe.resolved());
  showing.kind = kind_of_result(bound);
  const auto most_pixels = std::min<int64_t>(kLargestWhole, workplace.tiles().limit() / 8);
  if (!bound.needs_whole_image()) {
    follow_whole_job(workplace.session(), bound);
  } else if (bound.input.size.area() > most_pixels) {
    showing.approximation = caveat_of(bound.recipe);
  }
  return showing;
}

Rendered render_window(Session& session, const Showing& showing, const Rect& window) {
  if (!showing.approximation.empty()) {
    const WindowRun run = run_on_window(session, showing.bound, window);
    return {run.image ? run.image : as_pixels(run.points, window)};
  }
  // The result is stored as the job would store it, and so is rounded and limited in the same way.
  const MemoryResult made =
      render_to_memory(session, showing.bound, {.window = window, .counted = true});
  return made.image ? Rendered{made.image, true} : Rendered{as_pixels(made.points, window)};
}

}  // namespace halotile::view
