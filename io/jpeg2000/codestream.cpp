#include "io/jpeg2000/codestream.h"

#include <algorithm>

#include "io/metadata/file_bytes.h"

namespace halotile {
namespace {

// The markers, under the standard's names.
constexpr size_t kSoc = 0xFF4F;
constexpr size_t kSiz = 0xFF51;
constexpr size_t kCod = 0xFF52;
constexpr size_t kTlm = 0xFF55;
constexpr size_t kPlm = 0xFF57;
constexpr size_t kPlt = 0xFF58;
constexpr size_t kQcd = 0xFF5C;
constexpr size_t kQcc = 0xFF5D;
constexpr size_t kCom = 0xFF64;
constexpr size_t kSot = 0xFF90;
constexpr size_t kSod = 0xFF93;

// Offsets in the segments, from their markers.
constexpr size_t kImageSizeAt = 6;
constexpr size_t kTileSizeAt = 22;
constexpr size_t kBandsAt = 38;
constexpr size_t kTransformAt = 13;
constexpr size_t kTileIndexAt = 4;
constexpr size_t kPartLengthAt = 6;
constexpr size_t kPartIndexAt = 10;
constexpr size_t kSotBytes = 12;

constexpr int64_t kMostTiles = 65535;

struct Segment {
  size_t marker = 0;
  size_t size = 0;  // With the marker.
};

Segment segment_at(const Codestream::Read& read, std::uint64_t at) {
  const std::string head = read(at, 4);
  return {number_at(head, 0, 2), 2 + number_at(head, 2, 2)};
}

std::optional<std::uint64_t> find_codestream(const Codestream::Read& read) {
  if (segment_at(read, 0).marker == kSoc) return 0;
  for (std::uint64_t at = 0;;) {
    const std::string box = read(at, 16);
    if (box.size() < 16) return std::nullopt;
    const bool is_long = number_at(box, 0, 4) == 1;
    if (box.substr(4, 4) == "jp2c") return at + (is_long ? 16 : 8);
    const std::uint64_t next = at + (is_long ? number_at(box, 8, 8) : number_at(box, 0, 4));
    if (next <= at) return std::nullopt;
    at = next;
  }
}

// Returns whether a part of a tile leaves the coding as the main header has it.
bool has_plain_header(const Codestream::Read& read, std::uint64_t at, std::uint64_t end) {
  while (at < end) {
    const Segment segment = segment_at(read, at);
    if (segment.marker != kPlt && segment.marker != kCom) return segment.marker == kSod;
    at += segment.size;
  }
  return false;
}

std::string size_as_bytes(Size size) {
  return big_endian(size.width, 4) + big_endian(size.height, 4);
}

}  // namespace

std::optional<Codestream> Codestream::index(const Read& read, int64_t least_values) {
  std::optional<std::uint64_t> at = find_codestream(read);
  Codestream found;
  if (!at || !found.take_header(read, *at) ||
      found.tiles_.at(0).area() * found.bands_ < least_values || !found.take_tiles(read, *at)) {
    return std::nullopt;
  }
  return found;
}

bool Codestream::take_header(const Read& read, std::uint64_t& at) {
  const Segment size = segment_at(read, at + 2);
  header_ = read(at, 2 + size.size);
  if (number_at(header_, 0, 2) != kSoc || size.marker != kSiz || !take_size(header_.substr(2)))
    return false;
  at += header_.size();
  bool is_reversible = false;
  for (Segment next; (next = segment_at(read, at)).marker != kSot; at += next.size) {
    if (next.marker == kCom || next.marker == kTlm || next.marker == kPlm) continue;
    if (next.marker != kCod && next.marker != kQcd && next.marker != kQcc) return false;
    const std::string segment = read(at, next.size);
    if (next.marker == kCod) is_reversible = number_at(segment, kTransformAt, 1) == 1;
    header_ += segment;
  }
  return is_reversible;
}

bool Codestream::take_size(const std::string& segment) {
  const auto size_at = [&](size_t at) {
    return Size{static_cast<int64_t>(number_at(segment, at, 4)),
                static_cast<int64_t>(number_at(segment, at + 4, 4))};
  };
  const Size image = size_at(kImageSizeAt);
  const Size tile = size_at(kTileSizeAt).clipped(image);
  const bool is_offset = size_at(kImageSizeAt + 8) != Size{} || size_at(kTileSizeAt + 8) != Size{};
  if (is_offset || std::min(tile.width, tile.height) == 0 ||
      std::max(tile.width, tile.height) > kMostTiles) {
    return false;
  }
  tiles_ = {Rect::of(image), tile};
  bands_ = static_cast<int>(number_at(segment, kBandsAt, 2));
  // Each band has its depth, and its steps across and down.
  const size_t depth = number_at(segment, kBandsAt + 2, 1);
  for (int band = 0; band < bands_; ++band) {
    if (number_at(segment, kBandsAt + 2 + size_t{3} * band, 3) != (depth << 16U | 0x0101U))
      return false;
  }
  bits_ = static_cast<int>(depth % 128) + 1;
  is_signed_ = depth >= 128;
  return tiles_.columns() <= kMostTiles / tiles_.rows();
}

bool Codestream::take_tiles(const Read& read, std::uint64_t at) {
  parts_.resize(tiles_.count());
  std::vector<size_t> promised(parts_.size(), 1);
  for (std::string head; number_at(head = read(at, kSotBytes), 0, 2) == kSot;) {
    const size_t tile = number_at(head, kTileIndexAt, 2);
    const size_t size = number_at(head, kPartLengthAt, 4);
    if (tile >= parts_.size() || number_at(head, kPartIndexAt, 1) != parts_[tile].size() ||
        !has_plain_header(read, at + kSotBytes, at + size)) {
      return false;
    }
    promised[tile] = std::max(promised[tile], number_at(head, kPartIndexAt + 1, 1));
    parts_[tile].push_back({at, size});
    at += size;
  }
  return read(at, kEnd.size()) == kEnd &&
         std::ranges::equal(promised, parts_, std::less_equal(), {}, std::ranges::size);
}

size_t Codestream::bytes_of(int64_t tile) const {
  size_t bytes = 0;
  for (const Part& part : parts_[tile]) bytes += part.size;
  return bytes;
}

std::string Codestream::with_only(int64_t tile, const Read& read) const {
  std::string bytes = header_;
  for (const Part& part : parts_[tile]) bytes += read(part.offset, part.size);
  for (int64_t other = 0; other < tiles_.count(); ++other) {
    if (other == tile) continue;
    bytes += big_endian(kSot, 2) + big_endian(kSotBytes - 2, 2) + big_endian(other, 2) +
             big_endian(kSotBytes + 2, 4) + big_endian(1, 2) + big_endian(kSod, 2);
  }
  return bytes += kEnd;
}

std::string Codestream::header_for(const Grid& tiles) const {
  std::string header = header_;
  header.replace(2 + kImageSizeAt, 8, size_as_bytes(tiles.area.size()));
  return header.replace(2 + kTileSizeAt, 8, size_as_bytes(tiles.cell));
}

std::string Codestream::as_tile(int64_t index, const Read& read) const {
  std::string bytes;
  for (const Part& part : parts_.front())
    bytes += read(part.offset, part.size).replace(kTileIndexAt, 2, big_endian(index, 2));
  return bytes;
}

}  // namespace halotile
