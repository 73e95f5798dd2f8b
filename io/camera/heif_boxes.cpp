#include "io/camera/heif_boxes.h"

#include <algorithm>
#include <vector>

#include "io/metadata/file_bytes.h"

namespace halotile {
namespace {

struct HeifBox {
  std::string_view type;
  std::string_view contents;
};

std::vector<HeifBox> boxes_in(std::string_view bytes) {
  std::vector<HeifBox> boxes;
  while (bytes.size() >= 8) {
    const size_t stated = number_at(bytes, 0, 4);
    const size_t header = stated == 1 ? 16 : 8;
    const size_t size =
        stated == 0 ? bytes.size() : (stated == 1 ? number_at(bytes, 8, 8) : stated);
    if (size < header || size > bytes.size()) break;
    boxes.push_back({bytes.substr(4, 4), bytes.substr(header, size - header)});
    bytes.remove_prefix(size);
  }
  return boxes;
}

// Returns the contents of the first box of a type, or nothing.
std::string_view box_in(std::string_view bytes, std::string_view type) {
  const std::vector<HeifBox> boxes = boxes_in(bytes);
  const auto found = std::ranges::find(boxes, type, &HeifBox::type);
  return found == boxes.end() ? std::string_view() : found->contents;
}

// "ipco" lists all properties, and "ipma" says which of them each item has.
std::vector<HeifBox> properties_of(std::string_view file, std::uint32_t item) {
  const std::string_view meta = box_in(file, "meta");
  const std::string_view both = box_in(meta.substr(std::min<size_t>(4, meta.size())), "iprp");
  const std::vector<HeifBox> all = boxes_in(box_in(both, "ipco"));
  const std::string_view links = box_in(both, "ipma");
  const size_t item_bytes = number_at(links, 0, 1) == 0 ? 2 : 4;
  const size_t link_bytes = 1 + number_at(links, 3, 1) % 2;
  std::vector<HeifBox> own;
  for (size_t at = 8; at < links.size();) {
    const bool is_own = number_at(links, at, item_bytes) == item;
    size_t count = number_at(links, at + item_bytes, 1);
    for (at += item_bytes + 1; count-- > 0; at += link_bytes) {
      // The highest bit is a flag, and the numbers count from 1.
      const size_t number = number_at(links, at, link_bytes) % (link_bytes == 1 ? 0x80 : 0x8000);
      if (is_own && number > 0 && number <= all.size()) own.push_back(all[number - 1]);
    }
  }
  return own;
}

}  // namespace

bool is_monochrome_heif(std::string_view file, std::uint32_t item) {
  const std::vector<HeifBox> properties = properties_of(file, item);
  for (const auto& [type, contents] : properties) {
    if (type == "hvcC" && contents.size() > 16) return number_at(contents, 16, 1) % 4 == 0;
    if (type == "av1C") return (number_at(contents, 2, 1) & 0x10U) != 0;
  }
  // A grid of tiles has no codec's box of its own, but says how many channels it has.
  return std::ranges::any_of(properties, [](const HeifBox& box) {
    return box.type == "pixi" && number_at(box.contents, 4, 1) == 1;
  });
}

}  // namespace halotile
