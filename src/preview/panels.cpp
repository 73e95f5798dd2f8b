#include "src/preview/panels.h"

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "src/preview/marks.h"

namespace halotile {
namespace {

std::string joined(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : "; ") + second;
}

// Puts a picture of the recipe's PSF beside the panel's label.
void add_psf(Panel& panel, const Recipe& recipe) {
  const std::optional<Matrix> psf = recipe.psf();
  if (!psf || psf->size.area() == 1) return;
  panel.badge = psf_picture(*psf);
  panel.remark =
      joined(fmt::format("PSF of {} x {} pixels", psf->size.width, psf->size.height), panel.remark);
}

Panel marked(Picture picture, const Rect& window, const Comparand& result) {
  const WindowRun& window_run = result.window_run;
  int64_t marks = 0;
  if (window_run.image) {
    marks = draw_edges(picture, window_run.image->floats().first.view());
  } else {
    draw_points(picture, window, window_run.points);
  }
  const std::string count =
      window_run.image
          ? fmt::format("{:.1f}% of the pixels are edges",
                        100.0 * static_cast<double>(marks) / static_cast<double>(window.area()))
          : counted(std::ssize(window_run.points), window_run.recipe.points().value().noun);
  return {std::move(picture), result.label, joined(result.remark, count)};
}

}  // namespace

std::vector<std::vector<Panel>> make_panels(const View& before, const Display& display,
                                            const std::vector<Comparand>& results) {
  using enum WindowRun::Kind;
  const WindowRun::Kind kind = results[0].window_run.kind;
  std::vector<std::vector<Panel>> stacks = {{{display.paint(before), "before"}}};
  if (kind == map || kind == points) {
    for (const Comparand& result : results) {
      stacks.push_back({marked(stacks[0][0].picture, before[0].rect, result)});
    }
    return stacks;
  }

  std::vector<View> views;
  views.reserve(results.size());
  for (const Comparand& result : results) views.push_back(view_of(*result.window_run.image));
  const Display after = kind == restored ? display : Display::spanning(views, false);
  for (size_t i = 0; i < results.size(); ++i) {
    stacks.push_back(
        {{after.paint(views[i]), results[i].label,
          joined(results[i].remark, kind == restored ? "" : "shown " + after.in_words())}});
    add_psf(stacks.back()[0], results[i].window_run.recipe);
  }
  if (kind != restored) return stacks;

  std::vector<Removed> differences;
  differences.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    views[i] =
        view_of(differences.emplace_back(removed_from(before, *results[i].window_run.image)).image);
  }
  const Display removed = Display::for_differences(views);
  for (size_t i = 0; i < results.size(); ++i) {
    Panel panel{removed.paint(views[i]), "removed",
                fmt::format("before − after, shown within ±{:g}; RMS\u00a0{:.3g}",
                            removed.highest(), differences[i].rms)};
    (results.size() == 1 ? stacks.emplace_back() : stacks[i + 1]).push_back(std::move(panel));
  }
  return stacks;
}

}  // namespace halotile
