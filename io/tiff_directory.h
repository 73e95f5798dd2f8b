// A little-endian TIFF's directories as lists of tags, for laying them out anew, which libtiff
// cannot.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/file.h"

namespace halotile {

struct TiffTag {
  std::uint16_t type = 0;
  std::uint64_t count = 0;
  std::string bytes;

  static TiffTag of(std::span<const std::uint64_t> numbers, bool wide);
  static TiffTag of(std::uint64_t number) { return of({&number, 1}, false); }
  std::vector<std::uint64_t> numbers() const;
};

using TiffDirectory = std::map<std::uint16_t, TiffTag>;

struct TiffDirectories {
  bool big = false;
  std::vector<TiffDirectory> all;

  // Of a file that halotile has written, none of whose tags points at another directory.
  static TiffDirectories of(const File& file);

  // The start of a file: its header, `preamble`, each directory with its values, and last the
  // tables of tiles, so that a reader gets all the directories from one small request.
  std::string serialised(const std::string& preamble) const;
};

}  // namespace halotile
