#include "src/preview/page.h"

#include "src/preview/font.h"

namespace halotile {
namespace {

constexpr Colour kGround = {28, 28, 30};
constexpr Colour kInk = {240, 240, 240};
constexpr Colour kFaintInk = {175, 175, 180};
constexpr int64_t kGap = 12;
constexpr int64_t kNarrowestStack = 240;
constexpr int64_t kNarrowestPage = 900;
constexpr int64_t kMostAbreast = 4;

// Lines of text, one below another.
class Paragraphs {
 public:
  explicit Paragraphs(int64_t width) : width_(width) {}

  void add(const Font& font, const std::string& text, Colour colour, size_t most_lines) {
    for (const std::u32string& line : font.wrap(text, width_, most_lines)) {
      lines_.push_back({&font, line, colour, height_});
      height_ += font.line_height();
    }
  }
  int64_t height() const { return height_; }

  void draw(Picture& picture, int64_t x, int64_t y) const {
    for (const Line& line : lines_)
      line.font->draw(line.text, picture, x, y + line.top, line.colour);
  }

 private:
  struct Line {
    const Font* font;
    std::u32string text;
    Colour colour;
    int64_t top;
  };

  int64_t width_;
  int64_t height_ = 0;
  std::vector<Line> lines_;
};

}  // namespace

Picture draw(Page& page) {
  const Font large(20);
  const Font small(15);
  const Size panel = page.stacks[0][0].picture.size();
  const int64_t stack_width = std::max(panel.width, kNarrowestStack);
  const int64_t rows = ceil_div(std::ssize(page.stacks), kMostAbreast);
  const int64_t abreast = ceil_div(std::ssize(page.stacks), rows);
  const int64_t width = std::max(kGap + abreast * (stack_width + kGap), kNarrowestPage);

  const int64_t heading_left = page.overview.size().width + 3 * kGap;
  Paragraphs heading(width - heading_left - kGap);
  heading.add(large, page.title, kInk, 1);
  for (const std::string& line : page.lines) heading.add(small, line, kFaintInk, 4);
  for (const std::string& line : page.warnings) heading.add(small, line, kMarkColour, 3);

  // The panels of a row are aligned at the top, below the tallest of their labels.
  std::vector<std::pair<Rect, Paragraphs>> labels;
  std::vector<std::pair<Rect, const Picture*>> badges;
  int64_t top = std::max(page.overview.size().height, heading.height()) + 2 * kGap;
  for (int64_t first = 0; first < std::ssize(page.stacks); first += abreast) {
    const int64_t count = std::min(abreast, std::ssize(page.stacks) - first);
    for (size_t level = 0;; ++level) {
      std::vector<Panel*> row;
      int64_t label_height = 0;
      for (int64_t i = 0; i < count; ++i) {
        if (level >= page.stacks[first + i].size()) continue;
        Panel& own = *row.emplace_back(&page.stacks[first + i][level]);
        own.place = Rect::of(panel).translated(kGap + i * (stack_width + kGap), top);
        const Size badge = own.badge.size();
        const int64_t indent = badge.area() > 0 ? badge.width + kGap : 0;
        if (indent > 0) badges.emplace_back(own.place, &own.badge);
        Paragraphs& label =
            labels.emplace_back(own.place.translated(indent, 0), stack_width - indent).second;
        label.add(large, own.label, kInk, 2);
        label.add(small, own.remark, kFaintInk, 3);
        label_height = std::max({label_height, label.height(), badge.height + 2});
      }
      if (row.empty()) break;
      for (Panel* own : row) own->place.y += label_height + 2;
      top += label_height + 2 + panel.height + kGap;
    }
  }

  Picture picture({width, top}, kGround);
  picture.paste(page.overview, kGap, kGap);
  heading.draw(picture, heading_left, kGap);
  for (const auto& [place, label] : labels) label.draw(picture, place.x, place.y);
  for (const auto& [place, badge] : badges) picture.paste(*badge, place.x, place.y);
  for (const auto& stack : page.stacks) {
    for (const Panel& own : stack) picture.paste(own.picture, own.place.x, own.place.y);
  }
  return picture;
}

}  // namespace halotile
