// CRC-32 checksums, which let a job verify that bytes it wrote earlier are unchanged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "io/disk/file.h"

namespace halotile {

// Returns the CRC-32 of `bytes`, or of a range of `file`. To continue a running checksum, pass the
// checksum of the preceding bytes as `before`.
std::uint32_t checksum_of(std::span<const std::byte> bytes, std::uint32_t before = 0);
std::uint32_t checksum_of(const File& file, std::uint64_t offset, std::uint64_t count,
                          std::uint32_t before = 0);

// A range of a file whose checksum is known.
struct CheckedRange {
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
  std::uint32_t checksum = 0;

  // Extends the range over the next `more` bytes, given the checksum of those bytes.
  void extend(std::uint64_t more, std::uint32_t their_checksum);
};

// Returns the CRC-32 of a whole file or Zarr store. The `known` range is not read; its
// checksum is used instead.
std::uint32_t checksum_of_file(const std::filesystem::path& path, const CheckedRange& known = {});

}  // namespace halotile
