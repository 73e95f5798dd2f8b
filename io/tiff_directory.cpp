#include "io/tiff_directory.h"

#include <tiff.h>

#include <array>
#include <cstring>

namespace halotile {
namespace {

size_t bytes_of_type(std::uint16_t type) {
  constexpr std::array<size_t, 19> kBytes = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4,
                                             8, 4, 8, 4, 0, 0, 8, 8, 8};
  return kBytes.at(type);
}

std::string little_endian(std::uint64_t number, size_t bytes) {
  return {reinterpret_cast<const char*>(&number), bytes};
}

}  // namespace

TiffTag TiffTag::of(std::span<const std::uint64_t> numbers, bool wide) {
  TiffTag tag{static_cast<std::uint16_t>(wide ? TIFF_LONG8 : TIFF_LONG), numbers.size()};
  for (const std::uint64_t number : numbers) tag.bytes += little_endian(number, wide ? 8 : 4);
  return tag;
}

std::vector<std::uint64_t> TiffTag::numbers() const {
  const size_t each = bytes_of_type(type);
  std::vector<std::uint64_t> all(count);
  for (size_t i = 0; i < count; ++i) std::memcpy(&all[i], bytes.data() + i * each, each);
  return all;
}

TiffDirectories TiffDirectories::of(const File& file) {
  std::uint64_t at = 2;
  const auto next = [&](size_t bytes) {
    std::uint64_t number = 0;
    file.read(at, std::as_writable_bytes(std::span(&number, 1)).first(bytes));
    at += bytes;
    return number;
  };
  TiffDirectories read{.big = next(2) == TIFF_VERSION_BIG};
  const size_t word = read.big ? 8 : 4;
  at = word;
  while ((at = next(word)) != 0) {
    TiffDirectory& directory = read.all.emplace_back();
    for (std::uint64_t left = next(read.big ? 8 : 2); left > 0; --left) {
      TiffTag& tag = directory[next(2)];
      tag.type = next(2);
      tag.count = next(word);
      tag.bytes.resize(tag.count * bytes_of_type(tag.type));
      const std::uint64_t here = at;
      const std::uint64_t elsewhere = next(word);
      file.read(tag.bytes.size() <= word ? here : elsewhere,
                std::as_writable_bytes(std::span(tag.bytes)));
    }
  }
  return read;
}

std::string TiffDirectories::serialised(const std::string& preamble) const {
  const size_t word = big ? 8 : 4;
  std::string file = big ? std::string("II+\0\10\0\0\0", 8) : std::string("II*\0", 4);
  size_t link = file.size();
  file += little_endian(0, word) + preamble;
  // What comes next begins on an even byte, and the word at `pointer` points to it.
  const auto begin_for = [&](size_t pointer) {
    file.resize(file.size() + file.size() % 2);
    file.replace(pointer, word, little_endian(file.size(), word));
  };
  using Values = std::vector<std::pair<size_t, const TiffTag*>>;
  const auto append = [&](const Values& values) {
    for (const auto& [pointer, tag] : values) {
      begin_for(pointer);
      file += tag->bytes;
    }
  };

  Values tables;
  for (const TiffDirectory& directory : all) {
    begin_for(link);
    file += little_endian(directory.size(), big ? 8 : 2);
    Values values;
    for (const auto& [number, tag] : directory) {
      file +=
          little_endian(number, 2) + little_endian(tag.type, 2) + little_endian(tag.count, word);
      const bool fits = tag.bytes.size() <= word;
      const bool is_table = number == TIFFTAG_TILEOFFSETS || number == TIFFTAG_TILEBYTECOUNTS;
      if (!fits) (is_table ? tables : values).emplace_back(file.size(), &tag);
      file += (fits ? tag.bytes : "") + std::string(fits ? word - tag.bytes.size() : word, '\0');
    }
    link = file.size();
    file += little_endian(0, word);
    append(values);
  }
  append(tables);
  return file;
}

}  // namespace halotile
