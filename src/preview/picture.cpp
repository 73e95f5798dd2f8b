#include "src/preview/picture.h"

#include <cmath>

#include "src/preview/orientation.h"

namespace halotile {

std::string Picture::bytes() const {
  const auto is_grey = [](const Colour& c) { return c[0] == c[1] && c[1] == c[2]; };
  if (!std::ranges::all_of(pixels_, is_grey))
    return {reinterpret_cast<const char*>(pixels_.data()), pixels_.size() * sizeof(Colour)};
  std::string greys(pixels_.size(), 0);
  std::ranges::transform(pixels_, greys.begin(), [](const Colour& c) { return c[0]; });
  return greys;
}

void Picture::blend(int64_t x, int64_t y, Colour colour, double opacity) {
  if (!Rect::of(size_).contains(x, y) || opacity <= 0) return;
  Colour& pixel = at(x, y);
  for (size_t i = 0; i < pixel.size(); ++i) {
    pixel[i] = static_cast<std::uint8_t>(
        std::lround(pixel[i] + std::min(opacity, 1.0) * (colour[i] - pixel[i])));
  }
}

void Picture::paste(const Picture& other, int64_t x, int64_t y) {
  const Rect shared = Rect::of(other.size_).translated(x, y).clipped(Rect::of(size_));
  for (int64_t row = shared.y; !shared.empty() && row < shared.bottom(); ++row) {
    std::copy_n(&other.at(shared.x - x, row - y), shared.width, &at(shared.x, row));
  }
}

void Picture::outline(const Rect& rect, Colour colour) {
  for (int64_t x = rect.x; x < rect.right(); ++x) {
    for (const int64_t y : {rect.y, rect.bottom() - 1}) blend(x, y, colour, 1);
  }
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    for (const int64_t x : {rect.x, rect.right() - 1}) blend(x, y, colour, 1);
  }
}

void Picture::ring(int64_t x, int64_t y, double radius, double thickness, Colour colour) {
  const auto reach = static_cast<int64_t>(radius + thickness + 1);
  for (int64_t down = -reach; down <= reach; ++down) {
    for (int64_t across = -reach; across <= reach; ++across) {
      blend(x + across, y + down, colour,
            (thickness + 1) / 2 - std::abs(std::hypot(across, down) - radius));
    }
  }
}

Picture Picture::upright(int orientation) const {
  const Orientation turn(orientation, size_);
  Picture shown(turn.upright_size());
  for (int64_t y = 0; y < shown.size_.height; ++y) {
    for (int64_t x = 0; x < shown.size_.width; ++x) {
      const Rect from = turn.stored({x, y, 1, 1});
      shown.at(x, y) = at(from.x, from.y);
    }
  }
  return shown;
}

}  // namespace halotile
