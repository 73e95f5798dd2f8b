// The layout of a preview: a heading beside the overview, and labelled panels below.
#pragma once

#include <optional>
#include <string>

#include "src/preview/picture.h"

namespace halotile {

inline constexpr Colour kMarkColour = {255, 200, 0};

struct Panel {
  Picture picture;
  std::string label;
  std::string remark;
  Rect place;  // On the page, once that is drawn.
};

struct Page {
  Picture overview;
  std::string title;
  std::vector<std::string> lines;
  std::vector<std::string> warnings;
  std::vector<std::vector<Panel>> stacks;  // From left to right, each from the top down.
};

Picture draw(Page& page);

}  // namespace halotile
