#include "src/survey/saturation_survey.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace halotile {
namespace {

// Clipped pixels beside another number at least kFewestClipped, and outnumber those in the
// kJustBelow of the range below them. Few other pixels equal their neighbour, as they do in a
// drawing or a map of classes.
constexpr int64_t kFewestClipped = 8;
constexpr double kJustBelow = 0.02;
constexpr double kLargestShare = 0.25;

bool is_clipped(Survey& survey, int band) {
  const Spread& spread = survey.spreads()[band];
  const bool is_integer = survey.shape().largest > 0;
  const double span = static_cast<double>(spread.most) - spread.least;
  const double lowest = spread.most - std::max(kJustBelow * span, is_integer ? 2.0 : 0.0);
  int64_t valid = 0;
  int64_t at_top = 0;
  int64_t below = 0;
  int64_t repeats = 0;
  for (const Planes<const float>& patch : survey.patches()) {
    const Rect& rect = patch.rect();
    for (int64_t y = rect.y; y < rect.bottom(); ++y) {
      float last = kInvalid;
      for (const float value : std::span(patch[band].at(rect.x, y), rect.width)) {
        valid += is_valid(value) ? 1 : 0;
        at_top += value == spread.most && last == spread.most ? 1 : 0;
        below += value >= lowest && value < spread.most ? 1 : 0;
        repeats += value == std::exchange(last, value) && value < spread.most ? 1 : 0;
      }
    }
  }
  return at_top >= kFewestClipped && 2 * repeats < valid && at_top > below &&
         static_cast<double>(at_top) < kLargestShare * static_cast<double>(valid);
}

}  // namespace

std::optional<double> find_saturation(Survey& survey) {
  const auto top_of = [&](int band) {
    return survey.spreads()[band].most + survey.shape().origin(band);
  };
  double top = -INFINITY;
  for (int band = 0; band < survey.shape().bands; ++band) top = std::max(top, top_of(band));
  for (int band = 0; band < survey.shape().bands; ++band) {
    if (top_of(band) == top && is_clipped(survey, band)) return top;
  }
  return std::nullopt;
}

}  // namespace halotile
