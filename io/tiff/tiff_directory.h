// Reads and writes TIFF directories as plain lists of tags, for tasks that libtiff cannot do:
// laying directories out in a COG's or a stack's order, and keeping EXIF's fractions exact (libtiff
// rounds them to floats).
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/disk/file.h"

namespace halotile {

class VsiFile;

struct TiffTag {
  std::uint16_t type = 0;
  std::uint64_t count = 0;
  std::string bytes;  // The values, in little-endian order.

  static TiffTag of(std::span<const std::uint64_t> numbers, bool wide);
  static TiffTag of(std::uint64_t number) { return of({&number, 1}, false); }
  static TiffTag of_shorts(const std::vector<std::uint16_t>& numbers);
  static TiffTag of_bytes(std::uint16_t type, std::string bytes) {
    return {type, bytes.size(), std::move(bytes)};
  }

  std::vector<std::uint64_t> numbers() const;
};

// Returns the size of one value of a TIFF type, or zero for an unknown type.
std::size_t bytes_of_tiff_type(std::uint16_t type);

using TiffDirectory = std::map<std::uint16_t, TiffTag>;

// Returns up to `count` bytes of a file, from `offset`.
using ByteReader = std::function<std::string(std::uint64_t offset, std::size_t count)>;

// These refer to their argument.
ByteReader reader_of(const std::string& bytes);
ByteReader reader_of(const File& file);
ByteReader reader_of(const VsiFile& file);

// How a file stores its directories.
struct TiffFlavour {
  bool swapped = false;  // Big-endian.
  bool big = false;      // BigTIFF, whose offsets have 64 bits.

  static bool is_tiff(const ByteReader& read);
  static TiffFlavour of(const ByteReader& read);

  std::size_t offset_bytes() const { return big ? 8 : 4; }
  std::uint64_t first_directory(const ByteReader& read) const;
  std::uint64_t number_at(const ByteReader& read, std::uint64_t offset, std::size_t bytes) const;

  // Makes a tag of values as the file stores them.
  TiffTag tag_of(std::uint16_t type, std::uint64_t count, std::string stored) const;

  // Parses the directory at `offset`. A tag is skipped if it is malformed or its values take more
  // than `most_bytes`. `next` receives the offset of the following directory.
  TiffDirectory parse(const ByteReader& read, std::uint64_t offset, std::size_t most_bytes,
                      std::uint64_t* next = nullptr) const;

  bool has_tag(const ByteReader& read, std::uint64_t directory, std::uint16_t tag) const;
  // Returns one tag's bytes as the file stores them, whatever its type, or "" if it has none.
  std::string stored_bytes(const ByteReader& read, std::uint64_t directory, std::uint16_t tag,
                           std::size_t most_bytes) const;

  // Returns the start of a file whose first directory is at `first`.
  std::string header(std::uint64_t first) const;

  // Returns the bytes of a directory and its values, to be stored at `offset` of a file. Their
  // length is even.
  std::string serialise(const TiffDirectory& directory, std::uint64_t offset,
                        std::uint64_t next = 0) const;

 private:
  TiffDirectory parse_if(const ByteReader& read, std::uint64_t offset, std::size_t most_bytes,
                         std::optional<std::uint16_t> only, std::uint64_t* next) const;
};

// All the directories of a little-endian file.
struct TiffDirectories {
  bool big = false;
  std::vector<TiffDirectory> all;

  // Reads the directories of a file that halotile wrote. No tag may point to another directory.
  static TiffDirectories of(const File& file);

  // Returns the start of a file: its header, `preamble`, each directory with its values, and then
  // the tables of tiles. The tables come last so that a reader gets all the directories from one
  // small request.
  std::string serialised(const std::string& preamble) const;
};

}  // namespace halotile
