// Maps between an image's stored pixels and the upright picture that its EXIF orientation asks for.
#pragma once

#include <utility>

#include "core/rect.h"

namespace halotile {

class Orientation {
 public:
  Orientation(int code, Size stored)
      : stored_(stored),
        swaps_(code >= 5 && code <= 8),
        from_right_(code == 2 || code == 3 || code == 7 || code == 8),
        from_bottom_(code == 3 || code == 4 || code == 6 || code == 7) {}

  Size upright_size() const { return swaps_ ? Size{stored_.height, stored_.width} : stored_; }

  // Returns where a rectangle of the upright picture is stored.
  Rect stored(Rect rect) const {
    if (swaps_) rect = {rect.y, rect.x, rect.height, rect.width};
    if (from_right_) rect.x = stored_.width - rect.right();
    if (from_bottom_) rect.y = stored_.height - rect.bottom();
    return rect;
  }

 private:
  Size stored_;
  bool swaps_;
  bool from_right_;
  bool from_bottom_;
};

}  // namespace halotile
