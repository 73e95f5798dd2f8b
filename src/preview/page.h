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
  Picture badge;  // A small picture beside the label. It may be empty.
  Rect place;     // The picture's position on the page, set by draw().
};

struct Page {
  Picture overview;
  std::string title;
  std::vector<std::string> lines;
  std::vector<std::string> warnings;
  // Columns of panels from left to right, each from the top down.
  std::vector<std::vector<Panel>> stacks;
};

Picture draw(Page& page);

}  // namespace halotile
