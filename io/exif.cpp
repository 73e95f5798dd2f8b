#include "io/exif.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/bytes.h"
#include "io/file.h"
#include "io/tiff_file.h"

namespace halotile {
namespace {

using Entry = Exif::Entry;
using Directory = Exif::Directory;

enum Tag : std::uint16_t {
  kMake = 271,
  kModel = 272,
  kOrientation = 274,
  kDateTime = 306,
  kArtist = 315,
  kCopyright = 33432,
  kCameraDirectory = 34665,
  kGpsDirectory = 34853,
  kMakerNote = 37500,
  kInteroperability = 40965,
};
enum Type : std::uint8_t { kAscii = 2, kShort = 3, kLong = 4, kRational = 5, kSignedRational = 10 };

// The bytes of one value, by type. Zero marks a type that does not exist.
constexpr std::array<size_t, 19> kTypeBytes = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4,
                                               8, 4, 8, 4, 0, 0, 8, 8, 8};

// The flavour of a TIFF structure: its byte order, and whether its offsets have 64 bits.
struct Flavour {
  bool swapped = false;
  bool big = false;

  size_t offset_bytes() const { return big ? 8 : 4; }
  size_t count_bytes() const { return big ? 8 : 2; }
  size_t entry_bytes() const { return 4 + 2 * offset_bytes(); }

  std::uint64_t number(std::string bytes) const {
    if (swapped) std::ranges::reverse(bytes);
    std::uint64_t value = 0;
    std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof(value)));
    return value;
  }
  std::string bytes(std::uint64_t value, size_t count) const {
    std::string result(reinterpret_cast<const char*>(&value), count);
    if (swapped) std::ranges::reverse(result);
    return result;
  }
  // Turns an entry's values from this byte order to little-endian, or back.
  std::string reordered(std::string values, int type) const {
    const size_t word = type == kRational || type == kSignedRational ? 4 : kTypeBytes.at(type);
    for (size_t i = 0; swapped && i < values.size(); i += word) {
      std::ranges::reverse(std::span(values).subspan(i, word));
    }
    return values;
  }
};

Directory parse(const Exif::Reader& read, const Flavour& flavour, std::uint64_t offset) {
  constexpr size_t kMaxEntries = 512;
  constexpr size_t kMaxValueBytes = 4_KiB;
  if (offset == 0) return {};
  const size_t count =
      std::min<size_t>(flavour.number(read(offset, flavour.count_bytes())), kMaxEntries);
  const std::string table = read(offset + flavour.count_bytes(), count * flavour.entry_bytes());
  const size_t word = flavour.offset_bytes();

  Directory directory;
  for (size_t at = 0; at + flavour.entry_bytes() <= table.size(); at += flavour.entry_bytes()) {
    Entry entry{static_cast<std::uint16_t>(flavour.number(table.substr(at, 2))),
                static_cast<std::uint16_t>(flavour.number(table.substr(at + 2, 2))),
                flavour.number(table.substr(at + 4, word))};
    if (entry.type >= kTypeBytes.size() || entry.count > kMaxValueBytes) continue;
    const size_t size = entry.count * kTypeBytes.at(entry.type);
    const std::string field = table.substr(at + 4 + word, word);
    const std::string values =
        size <= word ? field.substr(0, size) : read(flavour.number(field), size);
    if (size == 0 || values.size() != size) continue;
    entry.bytes = flavour.reordered(values, entry.type);
    directory.push_back(std::move(entry));
  }
  return directory;
}

// The directory and its values, as they stand at `offset` of a file. The length is even.
std::string serialise(Directory directory, const Flavour& flavour, std::uint64_t offset) {
  std::ranges::sort(directory, {}, &Entry::tag);
  const size_t word = flavour.offset_bytes();
  const size_t heap_start =
      offset + flavour.count_bytes() + directory.size() * flavour.entry_bytes() + word;
  std::string table = flavour.bytes(directory.size(), flavour.count_bytes());
  std::string heap;
  for (const Entry& entry : directory) {
    table += flavour.bytes(entry.tag, 2) + flavour.bytes(entry.type, 2) +
             flavour.bytes(entry.count, word);
    std::string values = flavour.reordered(entry.bytes, entry.type);
    if (values.size() <= word) {
      values.resize(word);
      table += values;
    } else {
      table += flavour.bytes(heap_start + heap.size(), word);
      heap += values + std::string(values.size() % 2, '\0');
    }
  }
  return table + flavour.bytes(0, word) + heap;
}

std::uint64_t number_in(const Directory& directory, Tag tag) {
  const auto entry = std::ranges::find(directory, tag, &Entry::tag);
  return entry == directory.end() ? 0 : Flavour{}.number(entry->bytes);
}

}  // namespace

Exif Exif::from_tiff(const Reader& read, std::uint64_t directory) {
  const std::string header = read(0, 4);
  if (header.size() < 4) return {};
  Flavour flavour{.swapped = header[0] == 'M'};
  flavour.big = flavour.number(header.substr(2)) == 43;

  Exif exif;
  exif.image_ = parse(read, flavour, directory);
  exif.camera_ = parse(read, flavour, number_in(exif.image_, kCameraDirectory));
  exif.gps_ = parse(read, flavour, number_in(exif.image_, kGpsDirectory));
  std::erase_if(exif.image_, [](const Entry& entry) {
    constexpr std::array kTexts = {kMake, kModel, kDateTime, kArtist, kCopyright};
    return entry.tag == kOrientation
               ? entry.type != kShort
               : entry.type != kAscii || std::ranges::count(kTexts, entry.tag) == 0;
  });
  std::erase_if(exif.camera_, [](const Entry& entry) {
    return entry.tag == kMakerNote || entry.tag == kInteroperability;
  });
  return exif;
}

Exif Exif::from_blob(const std::string& blob) {
  if (blob.size() < 8) return {};
  const auto read = [&](std::uint64_t offset, size_t count) {
    return offset < blob.size() ? blob.substr(offset, count) : std::string();
  };
  Exif exif = from_tiff(read, Flavour{.swapped = blob[0] == 'M'}.number(blob.substr(4, 4)));
  exif.blob_ = blob;
  return exif;
}

bool Exif::empty() const {
  return blob_.empty() && camera_.empty() && gps_.empty() && orientation() == 1 &&
         number_in(image_, kMake) == 0 && number_in(image_, kModel) == 0;
}

int Exif::orientation() const {
  const std::uint64_t value = number_in(image_, kOrientation);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

std::string Exif::to_blob() const {
  if (!blob_.empty()) return blob_;
  const Flavour flavour;
  std::string blob("II*\0\0\0\0\0", 8);
  Directory image = image_;
  for (const auto& [tag, directory] :
       {std::pair{kCameraDirectory, &camera_}, std::pair{kGpsDirectory, &gps_}}) {
    if (directory->empty()) continue;
    image.push_back({tag, kLong, 1, flavour.bytes(blob.size(), 4)});
    blob += serialise(*directory, flavour, blob.size());
  }
  blob.replace(4, 4, flavour.bytes(blob.size(), 4));
  return blob + serialise(image, flavour, blob.size());
}

void Exif::add_to_tiff(const std::filesystem::path& path, const std::string& label) const {
  const File file(path, O_RDWR, label);
  const auto tiff = TiffFile::for_update(path, 0, label);
  const Flavour flavour{tiff->layout().swapped, tiff->layout().big};
  for (const auto& [tag, directory] :
       {std::pair{kCameraDirectory, &camera_}, std::pair{kGpsDirectory, &gps_}}) {
    if (directory->empty()) continue;
    const std::uint64_t offset = file.size() + file.size() % 2;
    const std::string bytes = serialise(*directory, flavour, offset);
    file.write(offset, std::as_bytes(std::span(bytes)));
    tiff->set_offset(tag, offset);
  }
  for (const Entry& entry : image_) {
    if (entry.tag != kOrientation) tiff->set_text(entry.tag, entry.bytes);
  }
  tiff->set_short(kOrientation, orientation());
  tiff->flush();
}

}  // namespace halotile
