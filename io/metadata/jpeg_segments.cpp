#include "io/metadata/jpeg_segments.h"

#include <cmath>
#include <map>

#include "io/codec/jpeg_writer.h"
#include "io/gdal/gdal.h"
#include "io/metadata/file_bytes.h"
#include "io/metadata/photoshop.h"
#include "io/metadata/xmp.h"
#include "io/tiff/tiff_directory.h"

namespace halotile {
namespace {

using namespace std::string_literals;
using namespace std::string_view_literals;

constexpr std::string_view kExifMark = "Exif\0\0"sv;
constexpr std::string_view kXmpMark = "http://ns.adobe.com/xap/1.0/\0"sv;
constexpr std::string_view kExtensionMark = "http://ns.adobe.com/xmp/extension/\0"sv;
constexpr std::string_view kPhotoshopMark = "Photoshop 3.0\0"sv;
constexpr std::string_view kPicturesMark = "MPF\0"sv;
constexpr std::string_view kGainMapMark = "urn:iso:std:iso:ts:21496:-1"sv;
constexpr std::string_view kRecordMark = "halotile\0"sv;
constexpr size_t kDigestBytes = 32;
constexpr size_t kMostJpegSegmentBytes = UINT16_MAX - 2;
// The offset of the density unit in the JFIF segment. The two densities follow it.
constexpr size_t kJfifUnit = 7;

enum Marker : std::uint8_t {
  kBaseline = 0xC0,
  kProgressive = 0xC2,
  kHuffmanTables = 0xC4,
  kProgressiveArithmetic = 0xCA,
  kStartOfScan = 0xDA,
  kQuantisation = 0xDB,
  kJfif = 0xE0,
  kApp1 = 0xE1,
  kApp2 = 0xE2,
  kPhotoshop = 0xED,
  kAdobe = 0xEE,
  kRecord = 0xEF,
  kComment = 0xFE,
};

// Calls visit(marker, contents) for each segment before the pixels.
template <typename Visit>
void for_each_segment(const std::string& path, const Visit& visit) {
  VSIStatBufL status{};
  if (VSIStatL(path.c_str(), &status) != 0) return;  // `path` names a part of another file.
  const VsiFile file(path);
  for (std::uint64_t at = 2;;) {
    const std::string head = file.read(at, 4);
    const size_t marker = number_at(head, 1, 1);
    const size_t length = number_at(head, 2, 2);
    if (head.size() < 4 || (head[0] == '\xFF' && marker == kStartOfScan)) return;
    if (head[0] != '\xFF' || marker == 0xFF || marker == 0 ||
        length < 2) {  // Padding, or stray bytes.
      ++at;
      continue;
    }
    visit(marker, file.read(at + 4, length - 2));
    at += 2 + length;
  }
}

// Returns as many segments as the contents need. mark(offset) begins each, and has one length.
template <typename Mark>
std::string segments_with(size_t marker, const Mark& mark, std::string_view contents) {
  std::string all;
  const size_t room = kMostJpegSegmentBytes - mark(0).size();
  for (size_t at = 0; at < contents.size(); at += room) {
    const std::string own = mark(at).append(contents.substr(at, room));
    all += "\xFF"s + big_endian(marker, 1) + big_endian(2 + own.size(), 2) + own;
  }
  return all;
}

std::string segments(size_t marker, std::string_view mark, std::string_view contents) {
  return segments_with(marker, [&](size_t /*at*/) { return std::string(mark); }, contents);
}

// Returns the sampling factors of a frame's component.
Size sampling_of(const std::string& frame, size_t component) {
  const auto both = static_cast<int64_t>(number_at(frame, 7 + 3 * component, 1));
  return {std::max<int64_t>(both / 16, 1), std::max<int64_t>(both % 16, 1)};
}

// The index of a multi-picture file gives each picture a type. Those of class 1 are previews.
bool has_further_pictures(const std::string& index) {
  constexpr std::uint16_t kEntriesTag = 0xB002;
  const ByteReader read = reader_of(index);
  const TiffFlavour flavour = TiffFlavour::of(read);
  const std::string entries =
      flavour.parse(read, flavour.first_directory(read), index.size())[kEntriesTag].bytes;
  for (size_t at = 16; at < entries.size(); at += 16) {
    if ((flavour.number_at(reader_of(entries), at, 4) >> 16U & 0xFFU) != 1) return true;
  }
  return false;
}

}  // namespace

PhotoTags read_jpeg_tags(const std::string& path) {
  PhotoTags tags;
  PhotoExtras& extras = tags.extras;
  SplitXmp xmp;
  std::map<std::string, std::string> extensions;  // By their digest, length and offset.
  std::string resources;
  std::string tables;
  for_each_segment(path, [&](size_t marker, std::string contents) {
    const auto is = [&](Marker wanted, std::string_view mark) {
      if (marker != wanted || !contents.starts_with(mark)) return false;
      contents.erase(0, mark.size());
      return true;
    };
    const size_t unit = number_at(contents, kJfifUnit, 1);
    if (is(kApp1, kExifMark)) {
      // A long structure goes on in further segments.
      if (tags.exif.empty() || !TiffFlavour::is_tiff(reader_of(contents))) tags.exif += contents;
    } else if (xmp.standard.empty() && is(kApp1, kXmpMark)) {
      xmp.standard = contents;
    } else if (is(kApp1, kExtensionMark) && contents.size() > kDigestBytes + 8) {
      extensions[contents.substr(0, kDigestBytes + 8)] = contents.substr(kDigestBytes + 8);
    } else if (marker == kJfif && contents.starts_with("JFIF") && (unit == 1 || unit == 2)) {
      const auto density = [&](size_t at) {
        return (unit == 1 ? 1 : 2.54) * static_cast<double>(number_at(contents, at, 2));
      };
      tags.resolution = {density(kJfifUnit + 1), density(kJfifUnit + 3)};
    } else if (is(kPhotoshop, kPhotoshopMark)) {
      resources += contents;
    } else if (is(kRecord, kRecordMark)) {
      tags.record += contents;
    } else if (is(kApp2, kGainMapMark)) {
      extras.left_out.insert("HDR gain map");
    } else if (is(kApp2, kPicturesMark) && has_further_pictures(contents)) {
      extras.left_out.insert("further pictures");
    } else if (marker == kComment) {
      extras.comments.push_back(contents);
    } else if (marker == kQuantisation) {
      tables += segments(marker, "", contents);
    } else if (marker >= kBaseline && marker <= kProgressiveArithmetic &&
               marker != kHuffmanTables && number_at(contents, 5, 1) >= 3) {
      const Size light = sampling_of(contents, 0);
      const Size colour = sampling_of(contents, 1);
      extras.chroma = {ceil_div(light.width, colour.width), ceil_div(light.height, colour.height)};
    }
  });
  for (const auto& [place, part] : extensions) {
    if (xmp.standard.find(place.substr(0, kDigestBytes)) != std::string::npos)
      xmp.extension += part;
  }
  tags.xmp = xmp.joined();
  take_resources(resources, extras);
  extras.quality = jpeg_quality_for(tables);
  const VsiFile file(path);
  extras.note_trailer(file.read(std::max<size_t>(file.size(), 4) - 4, 4));
  return tags;
}

size_t jpeg_coefficient_bytes(const std::string& path) {
  std::string frame;
  for_each_segment(path, [&](size_t marker, const std::string& contents) {
    if (marker == kProgressive || marker == kProgressiveArithmetic) frame = contents;
  });
  // Each coefficient takes two bytes. A component's sample count is in proportion to its sampling
  // factors, and the finest component has one sample for each pixel.
  size_t samples = 0;
  size_t finest = 1;
  for (size_t component = 0; component < number_at(frame, 5, 1); ++component) {
    const size_t share = sampling_of(frame, component).area();
    samples += share;
    finest = std::max(finest, share);
  }
  return 2 * (number_at(frame, 1, 2) + 16) * (number_at(frame, 3, 2) + 16) * samples / finest;
}

std::vector<std::pair<int, std::string>> jpeg_tag_segments(const std::string& path) {
  std::vector<std::pair<int, std::string>> found;
  for_each_segment(path, [&](size_t marker, std::string contents) {
    if (marker > kJfif && marker != kAdobe) found.emplace_back(marker, std::move(contents));
  });
  return found;
}

void add_to_jpeg(const File& file, const PhotoTags& tags, bool has_mask) {
  const SplitXmp xmp = SplitXmp::of(tags.xmp, kMostJpegSegmentBytes - kXmpMark.size());
  const auto extension_mark = [&](size_t at) {
    return std::string(kExtensionMark) + xmp.digest + big_endian(xmp.extension.size(), 4) +
           big_endian(at, 4);
  };
  std::string all = segments(kApp1, kExifMark, tags.exif) +
                    segments(kApp1, kXmpMark, xmp.standard) +
                    segments_with(kApp1, extension_mark, xmp.extension) +
                    segments(kPhotoshop, kPhotoshopMark, resources_of(tags.extras)) +
                    segments(kRecord, kRecordMark, tags.record);
  for (const std::string& comment : tags.extras.comments) all += segments(kComment, "", comment);
  for (const TextItem& text : tags.extras.texts)
    all += segments(kComment, "", text.key + ": " + text.value);

  const std::string head = reader_of(file)(2, 4);
  const bool has_jfif = number_at(head, 1, 1) == kJfif;
  if (has_jfif && tags.resolution) {
    const auto [across, down] = *tags.resolution;
    file.write(6 + kJfifUnit,
               "\1"s + big_endian(std::llround(across), 2) + big_endian(std::llround(down), 2));
  }
  insert_bytes(file, has_jfif ? 4 + number_at(head, 2, 2) : 2, all);
  if (!has_mask) return;
  // The file's last four bytes say where the mask begins.
  const std::uint64_t at = file.size() - 4;
  file.write(at, TiffTag::of(TiffFlavour().number_at(reader_of(file), at, 4) + all.size()).bytes);
}

}  // namespace halotile
