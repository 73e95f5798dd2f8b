#include "src/preview/window_run.h"

#include <cmath>
#include <numeric>
#include <span>

#include "core/error.h"

namespace halotile {
namespace {

// The margin, in pixels, for a recipe that needs the whole image. A weak edge that leaves the
// window by this much and comes back is still followed.
constexpr int64_t kWholeImageMargin = 256;

// Returns the window grown by the margin that its steps read. The result is aligned, so that cells
// which are fixed to the image keep their positions.
Rect surroundings(const Rect& window, const std::vector<Chain>& chains, bool whole_image) {
  Rect rect = window.grown(whole_image ? kWholeImageMargin : 0);
  int64_t alignment = 1;
  for (const Chain& chain : chains) {
    for (const Link& link : chain.links) {
      const Footprint& footprint = link.footprint;
      rect = rect.grown(link.halo * footprint.output_pixels);
      alignment = std::lcm(alignment, std::lcm(footprint.alignment, footprint.input_pixels));
    }
  }
  return rect.aligned(std::min<int64_t>(alignment, 1024)).clipped(Rect::of(chains[0].input.size));
}

void round_as(const ImageShape& result, const MemoryImage& image) {
  if (is_float(result.type)) return;
  const Planes<float> planes = image.floats();
  for (int band = 0; band < planes.count; ++band) {
    const double origin = result.origin(band);
    const auto lowest = static_cast<float>(nearest_value(result.type, -INFINITY) - origin);
    const auto highest = static_cast<float>(nearest_value(result.type, INFINITY) - origin);
    for (float& value : std::span(planes[band].data, planes.spacing)) {
      if (is_valid(value)) value = std::clamp(std::nearbyint(value), lowest, highest);
    }
  }
}

std::shared_ptr<MemoryImage> read_as(const Encoding& encoding, Session& session, const Input& input,
                                     const Rect& window) {
  Options options = session.options();
  options.device = "cpu";
  Session reading(session, options);
  return render_to_memory(reading, bind(reading, {}, input), {encoding, window, true}).image;
}

// Returns the greatest peak response among the survey's samples.
float greatest_peak(Session& session, const BoundRecipe& bound) {
  PeakTally tally;
  with_result_samples(session, bound, [&](const std::vector<Planes<float>>& patches) {
    for (const Planes<float>& patch : patches) {
      for (const float peak : std::span(patch.first.data, patch.rect().area())) {
        if (peak > 0) tally.add(peak);
      }
    }
  });
  return tally.greatest();
}

// Renders the window from `part` of the input alone, which stands in for the image.
MemoryResult render_from_part(Session& session, const BoundRecipe& bound, const Rect& part,
                              const Rect& window) {
  const auto pixels = read_as(bound.input.layers.encoding, session, bound.input, part);
  Input cut = bound.input;
  cut.size = part.size();
  cut.layers = pixels->layers();
  cut.to_verify.clear();
  MemoryTerms terms{Encoding::working(bound.result().bands, false),
                    window.translated(-part.x, -part.y), true};
  if (bound.recipe.points()) terms.least_greatest = greatest_peak(session, bound);

  const size_t held = std::min(cut.layers.encoding.bytes(part.size()), session.memory_share());
  Session rest(session, session.options(), session.memory_share() - held);
  try {
    MemoryResult made = render_to_memory(rest, bind(rest, bound.recipe, cut), terms);
    if (made.image) made.image->translate(part.x, part.y);
    for (Point& point : made.points)
      point = {point.row + part.y, point.column + part.x, point.response};
    return made;
  } catch (const ShareTooSmall& shortage) {
    session.check_memory(shortage.bytes + held, cut.path);
    throw;
  }
}

}  // namespace

WindowRun::Kind kind_of_result(const BoundRecipe& bound) {
  using enum WindowRun::Kind;
  if (bound.recipe.points()) return points;
  const ImageShape& input = bound.chains.front().input;
  const ImageShape& result = bound.result();
  if (!result.derived ||
      (result.decoded && result.bands == input.bands && result.type == input.type))
    return restored;
  const bool ends_with_store = bound.chains.size() > 1 && bound.chains.back().links.empty();
  return ends_with_store ? map : derived;
}

void with_result_samples(Session& session, const BoundRecipe& bound,
                         const std::function<void(const std::vector<Planes<float>>&)>& use) {
  with_survey(session, bound.input, [&](Survey& survey) {
    survey.move_past([&](const ImageShape& shape) { return bound.recipe.make_stages(shape); });
    use(survey.untouched_patches());
  });
}

std::string caveat_of(const Recipe& recipe) {
  std::string caveat = "made from the window and its margin alone";
  for (const Step& step : recipe.steps) {
    if (!step.operation->preview_caveat.empty()) caveat = step.operation->preview_caveat;
  }
  return caveat;
}

std::shared_ptr<MemoryImage> read_window(Session& session, const Input& input, const Rect& window) {
  return read_as(Encoding::working(input.layers.encoding.bands(), false), session, input, window);
}

WindowRun run_on_window(Session& session, const BoundRecipe& bound, const Rect& window) {
  if (bound.result().size != bound.input.size) {
    throw UsageError(
        "preview: the recipe changes the image's size, so before and after would not match; "
        "preview a recipe that ends at the input's size, or run the job on a --window");
  }
  WindowRun run{bound.recipe, kind_of_result(bound)};
  const bool whole_image = bound.needs_whole_image();
  const Rect part = surroundings(window, bound.chains, whole_image);
  MemoryResult made;
  if (part.size() == bound.input.size ||
      (!whole_image && std::ranges::all_of(bound.chains, &Chain::exact))) {
    made = render_to_memory(session, bound,
                            {Encoding::working(bound.result().bands, false), window, true});
  } else {
    made = render_from_part(session, bound, part, window);
    run.approximation = "approximate: " + caveat_of(bound.recipe);
  }
  run.points = std::move(made.points);
  run.image = made.image;
  if (run.image) round_as(bound.result(), *run.image);
  return run;
}

size_t memory_for_window(Session& session, const BoundRecipe& bound, const Rect& window) {
  const Rect part = surroundings(window, bound.chains, bound.needs_whole_image());
  const int bands = std::max(bound.result().bands, bound.input.layers.encoding.bands());
  MemoryResult unused;
  const auto destination = memory_destination(session.options(), bound,
                                              {Encoding::working(bound.result().bands, false),
                                               window.clipped(Rect::of(bound.result().size))},
                                              unused);
  return Render(session, bound, *destination).least_memory() +
         bound.input.layers.encoding.bytes(part.size()) + window.area() * bands * sizeof(float);
}

}  // namespace halotile
