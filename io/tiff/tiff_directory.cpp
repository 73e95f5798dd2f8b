#include "io/tiff/tiff_directory.h"

#include <tiff.h>
#include <algorithm>
#include <array>
#include <cstring>

#include "io/gdal/gdal.h"

namespace halotile {
namespace {

constexpr size_t kMostEntries = 512;

std::uint64_t number_from(std::string bytes, bool swapped) {
  if (swapped) std::ranges::reverse(bytes);
  std::uint64_t number = 0;
  std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof(number)));
  return number;
}

std::string bytes_from(std::uint64_t number, size_t count, bool swapped = false) {
  std::string bytes(reinterpret_cast<const char*>(&number), count);
  if (swapped) std::ranges::reverse(bytes);
  return bytes;
}

// Turns a tag's values from little-endian to big-endian or back, if `swapped`.
std::string reordered(std::string values, std::uint16_t type, bool swapped) {
  const size_t word =
      type == TIFF_RATIONAL || type == TIFF_SRATIONAL ? 4 : bytes_of_tiff_type(type);
  for (size_t i = 0; swapped && i < values.size(); i += word) {
    std::ranges::reverse(std::span(values).subspan(i, word));
  }
  return values;
}

// Serialises directories for the part of a file that begins at offset `start`. Values that do not
// fit in their entry are appended later.
struct DirectoryWriter {
  // Tags whose values are still to be written, each with the position of its pointer.
  using Pending = std::vector<std::pair<size_t, const TiffTag*>>;

  TiffFlavour flavour;
  std::uint64_t start = 0;
  std::string bytes;

  void add_number(std::uint64_t number, size_t count) {
    bytes += bytes_from(number, count, flavour.swapped);
  }

  // Pads to an even offset, and makes the pointer at `pointer` lead there.
  void begin_for(size_t pointer) {
    const size_t word = flavour.offset_bytes();
    bytes.resize(bytes.size() + bytes.size() % 2);
    bytes.replace(pointer, word, bytes_from(start + bytes.size(), word, flavour.swapped));
  }

  void add_values(const Pending& pending) {
    for (const auto& [pointer, tag] : pending) {
      begin_for(pointer);
      bytes += reordered(tag->bytes, tag->type, flavour.swapped);
    }
  }

  // Appends a directory, and returns the position of its pointer to the next directory. The tables
  // of tile offsets and sizes are deferred to `tables`.
  size_t add_directory(const TiffDirectory& directory, Pending& tables) {
    const size_t word = flavour.offset_bytes();
    add_number(directory.size(), flavour.big ? 8 : 2);
    Pending values;
    for (const auto& [number, tag] : directory) {
      add_number(number, 2);
      add_number(tag.type, 2);
      add_number(tag.count, word);
      const bool fits = tag.bytes.size() <= word;
      const bool is_table = number == TIFFTAG_TILEOFFSETS || number == TIFFTAG_TILEBYTECOUNTS;
      if (!fits) (is_table ? tables : values).emplace_back(bytes.size(), &tag);
      std::string field = fits ? reordered(tag.bytes, tag.type, flavour.swapped) : "";
      field.resize(word);
      bytes += field;
    }
    const size_t link = bytes.size();
    add_number(0, word);
    add_values(values);
    return link;
  }
};

}  // namespace

size_t bytes_of_tiff_type(std::uint16_t type) {
  constexpr std::array<size_t, 19> kBytes = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4,
                                             8, 4, 8, 4, 0, 0, 8, 8, 8};
  return type < kBytes.size() ? kBytes.at(type) : 0;
}

ByteReader reader_of(const std::string& bytes) {
  return [&bytes](std::uint64_t offset, size_t count) {
    return offset < bytes.size() ? bytes.substr(offset, count) : std::string();
  };
}

ByteReader reader_of(const File& file) {
  return [&file, size = file.size()](std::uint64_t offset, size_t count) {
    std::string bytes(offset < size ? std::min(count, size - offset) : 0, '\0');
    file.read(offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
  };
}

ByteReader reader_of(const VsiFile& file) {
  return [&file](std::uint64_t offset, size_t count) { return file.read(offset, count); };
}

TiffTag TiffTag::of_shorts(const std::vector<std::uint16_t>& numbers) {
  TiffTag tag{TIFF_SHORT, numbers.size()};
  for (const std::uint16_t number : numbers) tag.bytes += bytes_from(number, 2);
  return tag;
}

TiffTag TiffTag::of(std::span<const std::uint64_t> numbers, bool wide) {
  TiffTag tag{static_cast<std::uint16_t>(wide ? TIFF_LONG8 : TIFF_LONG), numbers.size()};
  for (const std::uint64_t number : numbers) tag.bytes += bytes_from(number, wide ? 8 : 4);
  return tag;
}

std::vector<std::uint64_t> TiffTag::numbers() const {
  const size_t each = bytes_of_tiff_type(type);
  std::vector<std::uint64_t> all(count);
  for (size_t i = 0; i < count; ++i) std::memcpy(&all[i], bytes.data() + i * each, each);
  return all;
}

bool TiffFlavour::is_tiff(const ByteReader& read) {
  return read(0, 4) == of(read).header(0).substr(0, 4);
}

TiffFlavour TiffFlavour::of(const ByteReader& read) {
  const bool swapped = read(0, 1) == "M";
  return {swapped, number_from(read(2, 2), swapped) == TIFF_VERSION_BIG};
}

std::uint64_t TiffFlavour::first_directory(const ByteReader& read) const {
  return number_at(read, offset_bytes(), offset_bytes());
}

std::uint64_t TiffFlavour::number_at(const ByteReader& read, std::uint64_t offset,
                                     size_t bytes) const {
  return number_from(read(offset, bytes), swapped);
}

TiffTag TiffFlavour::tag_of(std::uint16_t type, std::uint64_t count, std::string stored) const {
  return {type, count, reordered(std::move(stored), type, swapped)};
}

std::string TiffFlavour::header(std::uint64_t first) const {
  const auto word = [&](std::uint64_t number) { return bytes_from(number, 2, swapped); };
  return (swapped ? "MM" : "II") +
         (big ? word(TIFF_VERSION_BIG) + word(8) + word(0) : word(TIFF_VERSION_CLASSIC)) +
         bytes_from(first, offset_bytes(), swapped);
}

bool TiffFlavour::has_tag(const ByteReader& read, std::uint64_t directory,
                          std::uint16_t tag) const {
  const size_t count_bytes = big ? 8 : 2;
  const size_t count = std::min<size_t>(number_at(read, directory, count_bytes), kMostEntries);
  for (size_t entry = 0; entry < count; ++entry) {
    if (number_at(read, directory + count_bytes + entry * (4 + 2 * offset_bytes()), 2) == tag)
      return true;
  }
  return false;
}

std::string TiffFlavour::stored_bytes(const ByteReader& read, std::uint64_t directory,
                                      std::uint16_t tag, size_t most_bytes) const {
  const TiffDirectory found = parse_if(read, directory, most_bytes, tag, nullptr);
  return found.empty() ? "" : reordered(found.at(tag).bytes, found.at(tag).type, swapped);
}

TiffDirectory TiffFlavour::parse(const ByteReader& read, std::uint64_t offset, size_t most_bytes,
                                 std::uint64_t* next) const {
  return parse_if(read, offset, most_bytes, std::nullopt, next);
}

TiffDirectory TiffFlavour::parse_if(const ByteReader& read, std::uint64_t offset, size_t most_bytes,
                                    std::optional<std::uint16_t> only, std::uint64_t* next) const {
  if (offset == 0) return {};
  const size_t word = offset_bytes();
  const size_t count_bytes = big ? 8 : 2;
  const size_t entry_bytes = 4 + 2 * word;
  const size_t count =
      std::min<size_t>(number_from(read(offset, count_bytes), swapped), kMostEntries);
  const std::string table = read(offset + count_bytes, count * entry_bytes);
  if (next != nullptr)
    *next = number_from(read(offset + count_bytes + table.size(), word), swapped);

  TiffDirectory directory;
  for (size_t at = 0; at + entry_bytes <= table.size(); at += entry_bytes) {
    const auto field = [&](size_t from, size_t bytes) {
      return number_from(table.substr(at + from, bytes), swapped);
    };
    if (only && only != field(0, 2)) continue;
    TiffTag tag{static_cast<std::uint16_t>(field(2, 2)), field(4, word)};
    const size_t each = bytes_of_tiff_type(tag.type);
    if (each == 0 || tag.count == 0 || tag.count > most_bytes / each) continue;
    const size_t size = tag.count * each;
    const std::string values =
        size <= word ? table.substr(at + 4 + word, size) : read(field(4 + word, word), size);
    if (values.size() != size) continue;
    tag.bytes = reordered(values, tag.type, swapped);
    // Some scanners write a number and then the text under one tag.
    TiffTag& kept = directory[field(0, 2)];
    if (kept.count == 0 || (kept.type != TIFF_ASCII && tag.type == TIFF_ASCII))
      kept = std::move(tag);
  }
  return directory;
}

std::string TiffFlavour::serialise(const TiffDirectory& directory, std::uint64_t offset,
                                   std::uint64_t next) const {
  DirectoryWriter writer{*this, offset};
  DirectoryWriter::Pending tables;
  const size_t link = writer.add_directory(directory, tables);
  writer.bytes.replace(link, offset_bytes(), bytes_from(next, offset_bytes(), swapped));
  writer.add_values(tables);
  return writer.bytes + std::string(writer.bytes.size() % 2, '\0');
}

TiffDirectories TiffDirectories::of(const File& file) {
  const ByteReader read = reader_of(file);
  const TiffFlavour flavour = TiffFlavour::of(read);
  TiffDirectories found{.big = flavour.big};
  for (std::uint64_t at = flavour.first_directory(read); at != 0;) {
    found.all.push_back(flavour.parse(read, at, file.size(), &at));
  }
  return found;
}

std::string TiffDirectories::serialised(const std::string& preamble) const {
  const TiffFlavour flavour{.big = big};
  DirectoryWriter writer{flavour, 0, flavour.header(0) + preamble};
  size_t link = flavour.offset_bytes();
  DirectoryWriter::Pending tables;
  for (const TiffDirectory& directory : all) {
    writer.begin_for(link);
    link = writer.add_directory(directory, tables);
  }
  writer.add_values(tables);
  return writer.bytes;
}

}  // namespace halotile
