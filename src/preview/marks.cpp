#include "src/preview/marks.h"

#include <cmath>

#include "src/preview/page.h"

namespace halotile {
namespace {

constexpr Colour kBlack = {0, 0, 0};

}  // namespace

int64_t draw_edges(Picture& picture, const Plane<const float>& edges) {
  const Rect& rect = edges.rect;
  int64_t count = 0;
  for (int64_t y = 0; y < rect.height; ++y) {
    for (int64_t x = 0; x < rect.width; ++x) {
      const bool is_edge = *edges.at(rect.x + x, rect.y + y) > 127;
      picture.blend(x, y, is_edge ? kMarkColour : kBlack, is_edge ? 1 : 0.45);
      count += is_edge ? 1 : 0;
    }
  }
  return count;
}

void draw_points(Picture& picture, const Rect& window, const std::vector<Point>& points) {
  for (int64_t i = 0; i < window.area(); ++i)
    picture.blend(i % window.width, i / window.width, kBlack, 0.2);
  // Rings would hide the image if there were many, and dots are hard to find if there are few.
  const double radius = std::ssize(points) * 400 > window.area() ? 0.5 : 5;
  for (const auto& [thickness, colour] : {std::pair{3.5, kBlack}, std::pair{1.5, kMarkColour}}) {
    for (const Point& point : points) {
      picture.ring(point.column - window.x, point.row - window.y, radius, thickness, colour);
    }
  }
}

Picture psf_picture(const Matrix& psf) {
  constexpr int64_t kSide = 96;
  const auto [width, height] = psf.size;
  const int64_t span = std::max(width, height) + 2;
  const double most = std::ranges::max(psf.values);
  const auto cells = [&](int64_t at, int64_t length) {
    const int64_t first = (at + (span - length) / 2) * kSide / span;
    return std::pair(first, std::max((at + 1 + (span - length) / 2) * kSide / span, first + 1));
  };
  Picture picture({kSide, kSide}, kBlack);
  for (int64_t i = 0; i < psf.size.area() && most > 0; ++i) {
    const auto grey =
        static_cast<std::uint8_t>(255 * std::sqrt(std::max(psf.values[i] / most, 0.0)));
    const auto [left, right] = cells(i % width, width);
    const auto [top, bottom] = cells(i / width, height);
    for (int64_t y = top; y < bottom; ++y) {
      for (int64_t x = left; x < right; ++x) {
        picture.at(x, y) = std::max(picture.at(x, y), Colour{grey, grey, grey});
      }
    }
  }
  return picture;
}

Removed removed_from(const View& before, const MemoryImage& after) {
  const Rect& rect = after.rect();
  const Rect& place = before[0].rect;
  Removed removed{MemoryImage(after.encoding(), rect)};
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

}  // namespace halotile
