#include "io/metadata/photoshop.h"

#include "io/metadata/file_bytes.h"

namespace halotile {
namespace {

constexpr size_t kIptcResource = 0x404;
// Two kinds of thumbnail, the profile, two kinds of EXIF, and XMP.
constexpr std::array<size_t, 6> kDroppedResources = {0x409, 0x40C, 0x40F, 0x422, 0x423, 0x424};

}  // namespace

// A block has a signature, a number, a name and the data. The last two are padded to even lengths.
void take_resources(std::string_view blocks, PhotoExtras& extras) {
  while (blocks.starts_with("8BIM")) {
    const size_t number = number_at(blocks, 4, 2);
    const size_t start = 12 + number_at(blocks, 6, 1) / 2 * 2;
    const size_t size = number_at(blocks, start - 4, 4);
    if (start + size > blocks.size()) return;
    if (number == kIptcResource) {
      extras.iptc = blocks.substr(start, size);
    } else if (std::ranges::count(kDroppedResources, number) == 0) {
      extras.photoshop.append(blocks.substr(0, start + size)).append(size % 2, '\0');
    }
    blocks.remove_prefix(std::min(start + size + size % 2, blocks.size()));
  }
}

std::string resources_of(const PhotoExtras& extras) {
  const std::string& iptc = extras.iptc;
  if (iptc.empty()) return extras.photoshop;
  return "8BIM" + big_endian(kIptcResource, 2) + big_endian(0, 2) + big_endian(iptc.size(), 4) +
         iptc + std::string(iptc.size() % 2, '\0') + extras.photoshop;
}

}  // namespace halotile
