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

// A dataset has a marker, a record's number, its own, and a length. A long one has the length's own
// size there.
std::string without_iptc_preview(std::string_view iptc) {
  constexpr size_t kLong = 0x8000;
  std::string kept;
  while (iptc.size() >= 5 && iptc[0] == '\x1C') {
    const size_t record = number_at(iptc, 1, 1);
    const size_t field = number_at(iptc, 3, 2);
    const size_t size =
        field < kLong ? field
                      : field - kLong + number_at(iptc, 5, std::min<size_t>(field - kLong, 4));
    const std::string_view dataset = iptc.substr(0, 5 + size);
    const bool is_preview =
        record == 2 && number_at(iptc, 2, 1) >= 200 && number_at(iptc, 2, 1) <= 202;
    if (!is_preview && record < 7) kept += dataset;
    iptc.remove_prefix(dataset.size());
  }
  return kept;
}

std::string resources_of(const PhotoExtras& extras) {
  const std::string& iptc = extras.iptc;
  if (iptc.empty()) return extras.photoshop;
  return "8BIM" + big_endian(kIptcResource, 2) + big_endian(0, 2) + big_endian(iptc.size(), 4) +
         iptc + std::string(iptc.size() % 2, '\0') + extras.photoshop;
}

}  // namespace halotile
