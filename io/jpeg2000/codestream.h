// Takes a JPEG 2000 codestream apart into its tiles, and joins tiles into one (ITU-T T.800, annex
// A).
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/grid.h"

namespace halotile {

// The index of a codestream that every decoder turns into the same bits.
class Codestream {
 public:
  // Returns up to `count` bytes of a file.
  using Read = std::function<std::string(std::uint64_t offset, size_t count)>;

  // Takes a .jp2 or a bare codestream. Returns nothing unless it is whole and reversible, its bands
  // are alike, and all its tiles are coded alike. Tiles of fewer than `least_values` pixels times
  // bands count as unlike that, which saves walking through them.
  static std::optional<Codestream> index(const Read& read, int64_t least_values = 0);

  const Grid& tiles() const { return tiles_; }
  int bands() const { return bands_; }
  int bits() const { return bits_; }
  bool is_signed() const { return is_signed_; }
  size_t bytes_of(int64_t tile) const;

  // Returns a codestream of the same image in which all the other tiles are empty.
  std::string with_only(int64_t tile, const Read& read) const;

  // These make the image of one tile into a part of a larger one, whose tiles have sides that are
  // powers of two. That codestream is the header, all the tiles, and kEnd.
  std::string header_for(const Grid& tiles) const;
  std::string as_tile(int64_t index, const Read& read) const;
  static constexpr std::string_view kEnd = "\xFF\xD9";

 private:
  struct Part {
    std::uint64_t offset = 0;
    size_t size = 0;
  };

  bool take_header(const Read& read, std::uint64_t& at);
  bool take_size(const std::string& segment);
  bool take_tiles(const Read& read, std::uint64_t at);

  std::string header_;  // Without comments and tables of lengths.
  Grid tiles_;
  int bands_ = 0;
  int bits_ = 0;
  bool is_signed_ = false;
  std::vector<std::vector<Part>> parts_;  // For each tile.
};

}  // namespace halotile
