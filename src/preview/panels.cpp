#include "src/preview/panels.h"

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/text.h"

namespace halotile {
namespace {

constexpr Colour kBlack = {0, 0, 0};

View all_bands_of(const MemoryImage& image) {
  std::vector<int> bands(image.encoding().bands());
  std::iota(bands.begin(), bands.end(), 0);
  return view_of(image, bands);
}

std::string joined(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : "; ") + second;
}

struct Difference {
  MemoryImage image;
  double rms = 0;
};

Difference removed_from(const View& before, const MemoryImage& after) {
  const Rect& rect = after.rect();
  const Rect& place = before[0].rect;
  Difference removed{MemoryImage(after.encoding(), rect)};
  double count = 0;
  for (int band = 0; band < std::ssize(before); ++band) {
    const float* made = after.floats()[band].data;
    float* difference = removed.image.floats()[band].data;
    for (int64_t i = 0; i < rect.area(); ++i) {
      difference[i] =
          *before[band].at(place.x + i % rect.width, place.y + i / rect.width) - made[i];
      if (!std::isfinite(difference[i])) continue;
      removed.rms += double{difference[i]} * difference[i];
      ++count;
    }
  }
  removed.rms = std::sqrt(removed.rms / std::max(count, 1.0));
  return removed;
}

// Puts a picture of the recipe's PSF beside the panel's label, enlarged or reduced to fit.
void add_psf(Panel& panel, const Recipe& recipe) {
  constexpr int64_t kSide = 96;
  const std::optional<Matrix> psf = recipe.psf();
  if (!psf || psf->size.area() == 1) return;
  const auto [width, height] = psf->size;
  const int64_t span = std::max(width, height) + 2;
  const double most = std::ranges::max(psf->values);
  const auto cells = [&](int64_t at, int64_t length) {
    const int64_t first = (at + (span - length) / 2) * kSide / span;
    return std::pair(first, std::max((at + 1 + (span - length) / 2) * kSide / span, first + 1));
  };
  panel.badge = Picture({kSide, kSide}, kBlack);
  for (int64_t i = 0; i < psf->size.area() && most > 0; ++i) {
    const auto grey =
        static_cast<std::uint8_t>(255 * std::sqrt(std::max(psf->values[i] / most, 0.0)));
    const auto [left, right] = cells(i % width, width);
    const auto [top, bottom] = cells(i / width, height);
    for (int64_t y = top; y < bottom; ++y) {
      for (int64_t x = left; x < right; ++x) {
        panel.badge.at(x, y) = std::max(panel.badge.at(x, y), Colour{grey, grey, grey});
      }
    }
  }
  panel.remark = joined(fmt::format("PSF of {} x {} pixels", width, height), panel.remark);
}

// Draws a result's edges or points on `picture`, which is dimmed so that the marks stand out
// everywhere.
Panel marked(Picture picture, const Rect& window, const Comparand& result) {
  const WindowRun& window_run = result.window_run;
  int64_t marks = 0;
  for (int64_t i = 0; i < window.area(); ++i) {
    const bool is_edge = window_run.image && window_run.image->floats().first.data[i] > 127;
    picture.blend(i % window.width, i / window.width, is_edge ? kMarkColour : kBlack,
                  is_edge ? 1 : (window_run.image ? 0.45 : 0.2));
    marks += is_edge ? 1 : 0;
  }
  // Rings would hide the image if there were many, and dots are hard to find if there are few.
  const double radius = std::ssize(window_run.points) * 400 > window.area() ? 0.5 : 5;
  for (const auto& [thickness, colour] : {std::pair{3.5, kBlack}, std::pair{1.5, kMarkColour}}) {
    for (const Point& point : window_run.points) {
      picture.ring(point.column - window.x, point.row - window.y, radius, thickness, colour);
    }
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
  for (const Comparand& result : results) views.push_back(all_bands_of(*result.window_run.image));
  const Display after = kind == restored ? display : Display::spanning(views, false);
  for (size_t i = 0; i < results.size(); ++i) {
    stacks.push_back(
        {{after.paint(views[i]), results[i].label,
          joined(results[i].remark, kind == restored ? "" : "shown " + after.in_words())}});
    add_psf(stacks.back()[0], results[i].window_run.recipe);
  }
  if (kind != restored) return stacks;

  std::vector<Difference> differences;
  differences.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    views[i] = all_bands_of(
        differences.emplace_back(removed_from(before, *results[i].window_run.image)).image);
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
