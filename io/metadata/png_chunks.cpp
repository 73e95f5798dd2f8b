#include "io/metadata/png_chunks.h"

#include <cpl_conv.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <sstream>

#include "core/host_buffer.h"
#include "core/text.h"
#include "io/codec/png_format.h"
#include "io/colour/profiles.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"
#include "io/metadata/file_bytes.h"
#include "io/metadata/photoshop.h"
#include "io/tiff/tiff_directory.h"

namespace halotile {
namespace {

using namespace std::string_literals;

constexpr double kMetresPerInch = 0.0254;
constexpr const char* kXmpKey = "XML:com.adobe.xmp";
// ImageMagick's keys for tags that it writes in hexadecimal, which other programs have adopted.
constexpr std::string_view kRawKey = "Raw profile type ";
constexpr size_t kLongestKey = 79;

// Calls visit(type, offset, length) for each chunk's contents, until that returns false.
template <typename Visit>
void for_each_chunk(const ByteReader& read, size_t at, const Visit& visit) {
  for (std::string head; (head = read(at, png::kHeadBytes)).size() == png::kHeadBytes;) {
    const size_t length = number_at(head, 0, 4);
    if (!visit(head.substr(4), at + png::kHeadBytes, length)) return;
    at += png::kHeadBytes + length + png::kCrcBytes;
  }
}

std::string inflated(const std::string& bytes) {
  const HostBuffer room(kMostTagBytes);
  size_t size = 0;
  if (CPLZLibInflate(bytes.data(), bytes.size(), room.data(), room.size(), &size) == nullptr)
    return {};
  return {reinterpret_cast<const char*>(room.data()), size};
}

std::string from_latin1(const std::string& text) {
  return std::unique_ptr<char, decltype(&VSIFree)>(
             CPLRecode(text.c_str(), CPL_ENC_ISO8859_1, CPL_ENC_UTF8), VSIFree)
      .get();
}

TextItem text_in(const std::string& type, const std::string& contents) {
  std::istringstream fields(contents);
  const auto next = [&] {
    std::string field;
    std::getline(fields, field, '\0');
    return field;
  };
  const std::string key = next();
  const bool packed = type == "zTXt" || (type == "iTXt" && fields.get() != 0);
  if (type != "tEXt") fields.get();  // The method of compression.
  // The language, and the key in that language.
  for (int skipped = 0; type == "iTXt" && skipped < 2; ++skipped) next();
  std::string value(std::istreambuf_iterator<char>(fields), {});
  if (packed) value = inflated(value);
  return {from_latin1(key), type == "iTXt" ? value : from_latin1(value),
          png::chunk(type, contents)};
}

// Such a text has a name, a length, and lines of digits.
std::string bytes_in_raw_text(const std::string& text) {
  std::istringstream words(text);
  std::string digits;
  std::string word;
  for (int count = 0; words >> word; ++count) digits += count < 2 ? "" : word;
  int size = 0;
  const std::unique_ptr<GByte, decltype(&VSIFree)> bytes(CPLHexToBinary(digits.c_str(), &size),
                                                         VSIFree);
  return {bytes.get(), bytes.get() + size};
}

void take_text(TextItem text, PhotoTags& tags) {
  if (text.key == kXmpKey) {
    tags.xmp = text.value;
  } else if (text.key == kJobRecordItem) {
    tags.record = text.value;
  } else if (!text.key.starts_with(kRawKey)) {
    tags.extras.texts.push_back(std::move(text));
  } else if (const std::string bytes = bytes_in_raw_text(text.value); bytes.starts_with("8BIM")) {
    take_resources(bytes, tags.extras);
  } else if (text.key.ends_with("iptc")) {
    tags.extras.iptc = bytes;
  } else if (text.key.ends_with("xmp") && tags.xmp.empty()) {
    tags.xmp = bytes;
  } else if (bytes.starts_with("Exif\0\0"s) && tags.exif.empty()) {
    tags.exif = bytes.substr(6);
  } else if (text.key.ends_with("exif") && tags.exif.empty()) {
    tags.exif = bytes;
  }
}

// Returns the profile that the colour chunks amount to, or "" if that is sRGB.
std::string profile_of_chunks(std::map<std::string, std::string> chunks, bool grey) {
  if (const std::string& codes = chunks["cICP"]; !codes.empty()) {
    return grey ? ""
                : coded_profile(static_cast<int>(number_at(codes, 0, 1)),
                                static_cast<int>(number_at(codes, 1, 1)));
  }
  if (chunks.contains("sRGB")) return {};
  const auto fraction = [&](const char* type, size_t index) {
    return static_cast<double>(number_at(chunks[type], 4 * index, 4)) / 100'000;
  };
  const double gamma = fraction("gAMA", 0) > 0 ? 1 / fraction("gAMA", 0) : 2.2;
  bool is_srgb = std::abs(gamma - 2.2) < 0.03;
  Chromaticities primaries = kSrgbPrimaries;
  for (size_t i = 0; i < primaries.size() && !grey && !chunks["cHRM"].empty(); ++i) {
    primaries[i] = fraction("cHRM", i);
    is_srgb = is_srgb && std::abs(primaries[i] - kSrgbPrimaries[i]) < 0.002;
  }
  return is_srgb ? "" : gamma_profile(primaries, gamma, grey);
}

std::string text_chunk(std::string key, const std::string& value) {
  if (value.empty()) return {};
  std::ranges::replace_if(key, [](char c) { return c < ' ' || c > '~'; }, '_');
  return png::chunk("iTXt", key.substr(0, kLongestKey) + "\0\0\0\0\0"s + value);
}

std::string raw_text_chunk(const std::string& name, const std::string& bytes) {
  if (bytes.empty()) return {};
  constexpr size_t kBytesInHexLine = 36;
  std::string text = fmt::format("{}{}{}\n{}\n{:8}", kRawKey, name, '\0', name, bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i)
    text += fmt::format("{}{:02x}", i % kBytesInHexLine == 0 ? "\n" : "", number_at(bytes, i, 1));
  return png::chunk("tEXt", text + '\n');
}

// The chunk holds a name, the number of a compression method, and the profile.
void take_profile(const std::string& contents, PhotoTags& tags) {
  tags.profile = inflated(contents.substr(std::min(contents.find('\0') + 2, contents.size())));
  if (tags.profile.empty()) tags.extras.left_out.insert("damaged colour profile");
}

}  // namespace

std::string png_profile_chunk(const std::string& profile) {
  size_t size = 0;
  const std::unique_ptr<void, decltype(&VSIFree)> packed(
      CPLZLibDeflate(profile.data(), profile.size(), -1, nullptr, 0, &size), VSIFree);
  if (!packed) throw std::bad_alloc();
  return png::chunk("iCCP",
                    "ICC Profile\0\0"s.append(static_cast<const char*>(packed.get()), size));
}

PhotoTags read_png_tags(const std::string& path) {
  const VsiFile file(path);
  PhotoTags tags;
  std::map<std::string, std::string> colour;
  bool has_profile = false;
  for_each_chunk(reader_of(file), png::kSignatureBytes,
                 [&](const std::string& type, size_t at, size_t length) {
                   // Tags may follow the pixels, but to find them on a server would mean fetching
                   // the whole file.
                   if (type == "IEND" || (type == "IDAT" && is_remote(path))) return false;
                   if (type == "IDAT" || length > kMostTagBytes) return true;
                   const std::string contents = file.read(at, length);
                   const auto is_one_of = [&](std::initializer_list<std::string_view> types) {
                     return std::ranges::count(types, type) > 0;
                   };
                   if (type == "eXIf") {
                     tags.exif = contents.substr(contents.starts_with("Exif\0\0"s) ? 6 : 0);
                   } else if (type == "pHYs" && contents.ends_with('\1')) {
                     tags.resolution = {
                         kMetresPerInch * static_cast<double>(number_at(contents, 0, 4)),
                         kMetresPerInch * static_cast<double>(number_at(contents, 4, 4))};
                   } else if (type == "pHYs") {
                     tags.extras.png_aspect = png::chunk(type, contents);
                   } else if (is_one_of({"tEXt", "zTXt", "iTXt"})) {
                     take_text(text_in(type, contents), tags);
                   } else if (is_one_of({"gAMA", "cHRM", "sRGB", "cICP", "mDCV", "cLLI"})) {
                     if (colour.emplace(type, contents).second)
                       tags.extras.png_colour += png::chunk(type, contents);
                   } else if (type == "acTL") {
                     tags.extras.left_out.insert("animation");
                   }
                   if (type == "iCCP") {
                     has_profile = true;
                     take_profile(contents, tags);
                   }
                   return true;
                 });
  tags.extras.is_hdr = is_hdr_transfer(static_cast<int>(number_at(colour["cICP"], 1, 1)));
  if (!has_profile) {
    constexpr size_t kHasColour = 2;
    const bool grey = (number_at(file.read(png::kColourAt, 1), 0, 1) & kHasColour) == 0;
    tags.profile = profile_of_chunks(colour, grey);
    tags.extras.profile_implied_in = "PNG";
  }
  return tags;
}

bool is_interlaced_png(const std::string& path) {
  return VsiFile(path).read(png::kInterlaceAt, 1) == "\1";
}

void add_to_png(const File& file, const PhotoTags& tags) {
  const PhotoExtras& extras = tags.extras;
  // libpng adds some colour chunks itself, to a profile that it knows.
  std::set<std::string> present;
  for_each_chunk(reader_of(file), png::kSignatureBytes,
                 [&](const std::string& type, size_t, size_t) {
                   present.insert(type);
                   return type != "IDAT";
                 });
  std::string all = tags.exif.empty() ? "" : png::chunk("eXIf", tags.exif);
  for_each_chunk(reader_of(extras.png_colour), 0,
                 [&](const std::string& type, size_t at, size_t length) {
                   if (!present.contains(type))
                     all += png::chunk(type, extras.png_colour.substr(at, length));
                   return true;
                 });
  if (tags.resolution) {
    const auto [across, down] = *tags.resolution;
    all += png::chunk("pHYs", big_endian(std::llround(across / kMetresPerInch), 4) +
                                  big_endian(std::llround(down / kMetresPerInch), 4) + '\1');
  } else {
    all += extras.png_aspect;
  }
  all += text_chunk(kXmpKey, tags.xmp) + raw_text_chunk("iptc", extras.iptc) +
         raw_text_chunk("8bim", extras.photoshop) + text_chunk(kJobRecordItem, tags.record);
  for (const std::string& comment : extras.comments)
    all += text_chunk("Comment", as_utf8(comment.substr(0, comment.find('\0'))));
  for (const TextItem& text : extras.texts)
    all += text.png_chunk.empty() ? text_chunk(text.key, as_utf8(text.value)) : text.png_chunk;
  insert_bytes(file, png::kHeaderEnd, all);
}

}  // namespace halotile
