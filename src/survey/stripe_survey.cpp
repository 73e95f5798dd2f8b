#include "src/survey/stripe_survey.h"

#include <algorithm>
#include <cmath>

#include "core/bytes.h"

namespace halotile {
namespace {

constexpr int64_t kSwaths = 8;
constexpr int64_t kSwathWidth = 96;
constexpr int64_t kValuesAtOnce = 10 << 20;
constexpr int64_t kLinesInTask = 64;

Rect turned(const Rect& rect, bool turn) {
  return turn ? Rect{rect.y, rect.x, rect.height, rect.width} : rect;
}

// The swaths lie as if the lines were columns. A short image is one swath.
std::vector<Rect> swaths_over(int64_t first_line, int64_t lines, int64_t length) {
  if (length <= kSwaths * kSwathWidth) return {{first_line, 0, lines, length}};
  std::vector<Rect> swaths(kSwaths);
  for (int64_t i = 0; i < kSwaths; ++i)
    swaths[i] = {first_line, (2 * i + 1) * length / (2 * kSwaths) - kSwathWidth / 2, lines,
                 kSwathWidth};
  return swaths;
}

std::vector<float> line_in(const std::vector<Planes<float>>& swaths, int band, int64_t line,
                           bool in_rows, std::pair<float, float> clipping) {
  std::vector<float> values;
  for (const Planes<float>& swath : swaths) {
    const Rect rect = turned(swath.rect(), in_rows);
    for (int64_t along = rect.y; along < rect.bottom(); ++along) {
      const float value = in_rows ? *swath[band].at(along, line) : *swath[band].at(line, along);
      values.push_back(value == clipping.first || value == clipping.second ? kInvalid : value);
    }
  }
  return values;
}

}  // namespace

std::pair<float, float> clipping_of(const ImageShape& shape) {
  if (shape.largest == 0) return {kInvalid, kInvalid};
  return {static_cast<float>(nearest_value(shape.type, -INFINITY)),
          static_cast<float>(shape.largest)};
}

std::vector<Stripes> find_stripes(Survey& survey, bool in_rows) {
  const ImageShape& shape = survey.shape();
  if (!survey.has_pixels()) return {};
  const Rect image = turned(Rect::of(shape.size), in_rows);
  const int64_t count = image.width - 1;
  const size_t held = sizeof(LineStep) * count * shape.bands;
  survey.with_scratch(held, [](std::byte* /*room*/) {});
  std::vector<std::vector<LineStep>> steps(shape.bands, std::vector<LineStep>(count));

  const int64_t at_once = std::max(
      kValuesAtOnce / shape.bands / std::min(image.height, kSwaths * kSwathWidth), int64_t{8});
  for (int64_t first = 0; first < count; first += at_once) {
    const int64_t own = std::min(at_once, count - first);
    std::vector<Rect> rects = swaths_over(first, own + 1, image.height);
    for (Rect& rect : rects) rect = turned(rect, in_rows);
    const Samples swaths = survey.read(rects, held);
    const int64_t tasks = ceil_div(own, kLinesInTask);
    const auto measure = [&](size_t task, std::byte* /*scratch*/) {
      const auto band = static_cast<int>(task / tasks);
      const int64_t start = first + static_cast<int64_t>(task % tasks) * kLinesInTask;
      std::vector<float> line = line_in(swaths.patches, band, start, in_rows, clipping_of(shape));
      for (int64_t i = start; i < std::min(start + kLinesInTask, first + own); ++i) {
        std::vector<float> next = line_in(swaths.patches, band, i + 1, in_rows, clipping_of(shape));
        steps[band][i] = measure_step(line, next);
        line = std::move(next);
      }
    };
    survey.in_parallel(tasks * shape.bands, 256_KiB, measure, held + swaths.memory.size());
  }

  std::vector<Stripes> bands(shape.bands);
  survey.in_parallel(
      bands.size(), 512 * image.width,
      [&](size_t band, std::byte* /*scratch*/) { bands[band] = fit_stripes(steps[band]); }, held);
  return bands;
}

}  // namespace halotile
