// A small 8-bit colour image, with simple drawing functions.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/rect.h"

namespace halotile {

using Colour = std::array<std::uint8_t, 3>;

class Picture {
 public:
  Picture() = default;
  explicit Picture(Size size, Colour ground = {}) : size_(size), pixels_(size.area(), ground) {}

  Size size() const { return size_; }
  Colour& at(int64_t x, int64_t y) { return pixels_[y * size_.width + x]; }
  const Colour& at(int64_t x, int64_t y) const { return pixels_[y * size_.width + x]; }

  // Returns one byte for each pixel if all are grey, and otherwise three.
  std::string bytes() const;

  // The drawing functions clip to the picture.
  void blend(int64_t x, int64_t y, Colour colour, double opacity);
  void paste(const Picture& other, int64_t x, int64_t y);
  void outline(const Rect& rect, Colour colour);  // Draws the outermost pixels of `rect`.
  void ring(int64_t x, int64_t y, double radius, double thickness, Colour colour);

  // Returns the picture rotated and flipped as a viewer would show it, given its EXIF orientation.
  Picture upright(int orientation) const;

 private:
  Size size_;
  std::vector<Colour> pixels_;
};

}  // namespace halotile
