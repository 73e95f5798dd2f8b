#include "io/metadata/stack_layout.h"

#include <fmt/format.h>
#include <tiff.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "io/gdal/gdal.h"
#include "io/gdal/xml.h"

namespace halotile {
namespace {

// ImageJ's labels, colour tables and regions, and their sizes.
constexpr std::uint16_t kImagejSizes = 50838;
constexpr std::uint16_t kImagejData = 50839;

bool is_imagej_text(const std::string& text) {
  return text.starts_with("ImageJ=") || text.starts_with("SCIFIO=");
}

bool is_ome_text(const std::string& text) {
  return text.find("<OME") != std::string::npos || text.find(":OME") != std::string::npos;
}

bool is_shape_text(const std::string& text) {
  return (text.starts_with('{') && text.find("\"shape\":") != std::string::npos) ||
         text.starts_with("shape=");
}

std::uint64_t first_number(const TiffDirectory& tags, std::uint16_t tag) {
  return tags.contains(tag) ? tags.at(tag).numbers()[0] : 1;
}

size_t images_promised_by(const std::string& text) {
  const size_t at = text.find("\nimages=");
  return is_imagej_text(text) && at != std::string::npos ? std::strtoul(&text[at + 8], nullptr, 10)
                                                         : 0;
}

double white_of_tiff(const TiffDirectory& tags) {
  if (first_number(tags, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP) return 1;
  return std::ldexp(1, static_cast<int>(first_number(tags, TIFFTAG_BITSPERSAMPLE))) - 1;
}

// ImageJ's data is in the file's byte order. A header lists each kind of entry with its count, and
// the entries follow. Calls visit(kind, bytes) for each, after a call for the header.
template <typename Visit>
void for_each_imagej_entry(std::string& data, const std::vector<std::uint64_t>& sizes, bool swapped,
                           const Visit& visit) {
  const std::string header = data.substr(0, sizes[0]);
  std::vector<std::string> kinds = {""};
  for (size_t at = 4; at + 8 <= header.size() && kinds.size() < sizes.size(); at += 8) {
    std::string kind = header.substr(at, 4);
    if (!swapped) std::ranges::reverse(kind);
    kinds.insert(
        kinds.end(),
        std::min(TiffFlavour{swapped}.number_at(reader_of(header), at + 4, 4), sizes.size()), kind);
  }
  std::span rest(data);
  for (size_t entry = 0;
       entry < std::min(kinds.size(), sizes.size()) && sizes[entry] <= rest.size(); ++entry) {
    visit(kinds[entry], rest.first(sizes[entry]));
    rest = rest.subspan(sizes[entry]);
  }
}

// The header is in words of 4 bytes, texts are in UTF-16, ranges in doubles, and the rest in bytes.
void make_little_endian(std::string& data, const std::vector<std::uint64_t>& sizes) {
  for_each_imagej_entry(data, sizes, true, [](const std::string& kind, std::span<char> bytes) {
    const std::map<std::string, size_t> words = {
        {"", 4}, {"info", 2}, {"labl", 2}, {"prop", 2}, {"rang", 8}};
    const size_t word = words.contains(kind) ? words.at(kind) : 1;
    for (size_t at = 0; at + word <= bytes.size(); at += word)
      std::ranges::reverse(bytes.subspan(at, word));
  });
}

// These two scale the values that ImageJ shows as black and white.
void scale_ranges(std::string& data, const std::vector<std::uint64_t>& sizes, double gain) {
  for_each_imagej_entry(data, sizes, false, [&](const std::string& kind, std::span<char> bytes) {
    for (size_t at = 0; kind == "rang" && at + sizeof(double) <= bytes.size();
         at += sizeof(double)) {
      double value = 0;
      std::memcpy(&value, &bytes[at], sizeof(value));
      value *= gain;
      std::memcpy(&bytes[at], &value, sizeof(value));
    }
  });
}

std::string with_scaled_limits(const std::string& text, double gain) {
  std::istringstream lines(text);
  std::string scaled;
  for (std::string line; std::getline(lines, line); scaled += line + '\n') {
    if (line.starts_with("min=") || line.starts_with("max="))
      line = fmt::format("{:.4}{}", line, gain * CPLAtof(&line[4]));
  }
  return scaled;
}

std::vector<CPLXMLNode*> elements_named(const std::vector<CPLXMLNode*>& parents,
                                        const std::string& name) {
  std::vector<CPLXMLNode*> found;
  for (const CPLXMLNode* parent : parents) {
    for (CPLXMLNode* child : children_of(parent)) {
      const std::string own = child->pszValue;
      if (child->eType == CXT_Element && (own == name || own.ends_with(':' + name)))
        found.push_back(child);
    }
  }
  return found;
}

std::string ome_type_of(const TiffDirectory& tags) {
  const std::uint64_t bits = first_number(tags, TIFFTAG_BITSPERSAMPLE);
  const std::uint64_t format = first_number(tags, TIFFTAG_SAMPLEFORMAT);
  if (format == SAMPLEFORMAT_IEEEFP) return bits == 32 ? "float" : "double";
  return fmt::format("{}int{}", format == SAMPLEFORMAT_INT ? "" : "u",
                     std::bit_ceil(std::max<std::uint64_t>(bits, 8)));
}

// Returns OME's text for the results, or "" if it would lead readers to the input's pixels.
std::string corrected_ome(const std::string& text, const TiffDirectory& after,
                          const StackLayout::Changes& changes) {
  const XmlTree tree = parse_xml(text);
  const CPLXMLNode top{.psChild = tree.get()};
  const std::vector<CPLXMLNode*> roots = elements_named({const_cast<CPLXMLNode*>(&top)}, "OME");
  const std::vector<CPLXMLNode*> images = elements_named(elements_named(roots, "Image"), "Pixels");
  if (images.empty())
    return changes.has_own_name ? text : "";  // The layout is in a file of its own.

  // Pixels that name no file are in this one. Those in other files are right only for a batch,
  // whose results have the same names.
  for (CPLXMLNode* planes : elements_named(images, "TiffData")) {
    for (CPLXMLNode* file : elements_named({planes}, "UUID")) {
      if (EQUAL(CPLGetXMLValue(file, "", ""), CPLGetXMLValue(roots[0], "UUID", "none"))) {
        remove_child(planes, file);
      } else if (!changes.has_own_name) {
        return {};
      }
    }
  }
  for (CPLXMLNode* pixels : images) {
    for (const auto& [name, tag] :
         {std::pair{"#SizeX", TIFFTAG_IMAGEWIDTH}, {"#SizeY", TIFFTAG_IMAGELENGTH}}) {
      if (changes.size)
        CPLSetXMLValue(pixels, name, std::to_string(first_number(after, tag)).c_str());
    }
    for (const char* stale : {"BigEndian", "Interleaved"}) {
      for (CPLXMLNode* attribute : children_of(pixels, stale)) remove_child(pixels, attribute);
    }
    if (!changes.type) continue;
    CPLSetXMLValue(pixels, "#Type", ome_type_of(after).c_str());
    for (CPLXMLNode* bits : children_of(pixels, "SignificantBits")) remove_child(pixels, bits);
  }
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + text_of(roots[0]);
}

}  // namespace

void disarm_layout_text(Description& description) {
  constexpr const char* kItem = "TIFFTAG_IMAGEDESCRIPTION";
  const std::string text = description.item(kItem);
  if (is_imagej_text(text)) {
    constexpr std::array kLayout = {"images", "channels", "slices", "frames", "hyperstack", "mode"};
    std::istringstream lines(text);
    std::string kept;
    for (std::string line; std::getline(lines, line);) {
      if (std::ranges::count(kLayout, line.substr(0, line.find('='))) == 0) kept += line + '\n';
    }
    description.set_item(kItem, kept);
  } else if (is_layout_text(text)) {
    description.set_item(kItem, "");
    description.set_item("SOURCE_IMAGEDESCRIPTION", text);
  }
}

bool is_layout_text(const std::string& text) {
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  return is_imagej_text(text) || is_ome_text(text) || is_shape_text(text) ||
         text.starts_with("Aperio ") || text.starts_with("state.") || has("scanimage.") ||
         has("<MetaData>") || has("PerkinElmer-QPI");
}

StackLayout::StackLayout(std::string source, std::uint64_t first)
    : source_(std::move(source)), first_(tags_of(first)) {
  const GdalScope gdal;
  const VsiFile file(source_);
  const ByteReader read = reader_of(file);
  flavour_ = TiffFlavour::of(read);
  text_ = flavour_.stored_bytes(read, first, TIFFTAG_IMAGEDESCRIPTION, kMostTagBytes);
  text_.resize(std::min(text_.find('\0'), text_.size()));
  if (!is_imagej_text(text_)) return;
  const std::string sizes = flavour_.stored_bytes(read, first, kImagejSizes, kMostTagBytes);
  if (sizes.size() < 4) return;
  first_[kImagejSizes] =
      flavour_.tag_of(TIFF_LONG, sizes.size() / 4, sizes.substr(0, sizes.size() / 4 * 4));
  imagej_data_ = flavour_.stored_bytes(read, first, kImagejData, kMostTagBytes);
  if (flavour_.swapped) make_little_endian(imagej_data_, first_[kImagejSizes].numbers());
}

TiffDirectory StackLayout::tags_of(std::uint64_t page) const {
  constexpr size_t kLongestName = 1024;
  const GdalScope gdal;
  const VsiFile file(source_);
  return TiffFlavour::of(reader_of(file)).parse(reader_of(file), page, kLongestName);
}

bool StackLayout::is_imagej_stack() const { return images_promised_by(text_) > 1; }

bool StackLayout::is_of_one_plane() const {
  return is_imagej_text(text_) ? !is_imagej_stack() : is_ome_text(text_);
}

bool StackLayout::has_unlisted_images(size_t pages) const {
  return images_promised_by(text_) > pages * first_number(first_, TIFFTAG_SAMPLESPERPIXEL) ||
         first_number(first_, TIFFTAG_IMAGEDEPTH) > 1 ||
         (is_shape_text(text_) && text_.find("\"truncated\": true") != std::string::npos);
}

void StackLayout::name_page(std::uint64_t page, TiffDirectory& result) const {
  TiffDirectory own = tags_of(page);
  for (const std::uint16_t tag : {TIFFTAG_PAGENAME, TIFFTAG_PAGENUMBER})
    result.insert(own.extract(tag));
  if (first_number(own, TIFFTAG_SUBFILETYPE) == FILETYPE_PAGE)
    result.insert(own.extract(TIFFTAG_SUBFILETYPE));
}

void StackLayout::compare(std::optional<std::uint64_t> page, const TiffDirectory& result,
                          Changes& changes) const {
  const TiffDirectory own = page ? tags_of(*page) : first_;
  const auto differs = [&](std::uint16_t tag) {
    return first_number(own, tag) != first_number(result, tag);
  };
  // ImageJ's own colour table for a stack of one channel becomes RGB.
  const bool is_coloured = is_imagej_text(text_) &&
                           text_.find("\nchannels=") == std::string::npos &&
                           first_number(result, TIFFTAG_SAMPLESPERPIXEL) == 3;
  changes.size |= differs(TIFFTAG_IMAGEWIDTH) || differs(TIFFTAG_IMAGELENGTH);
  changes.type |= ome_type_of(own) != ome_type_of(result);
  changes.samples |= differs(TIFFTAG_SAMPLESPERPIXEL) && !is_coloured;
  changes.planes |= differs(TIFFTAG_PLANARCONFIG) && first_number(own, TIFFTAG_SAMPLESPERPIXEL) > 1;
  changes.types.insert(ome_type_of(result));
}

bool StackLayout::describe(TiffDirectory& result, const Changes& changes) const {
  if (!is_layout_text(text_)) return true;
  if (changes.samples || (changes.type && changes.types.size() > 1)) return false;
  std::string text;
  if (is_imagej_text(text_)) {
    std::string data = imagej_data_;
    text = text_;
    const auto sizes = first_.find(kImagejSizes);
    if (changes.is_rescaled) {
      const double gain = white_of_tiff(result) / white_of_tiff(first_);
      text = with_scaled_limits(text, gain);
      if (!data.empty()) scale_ranges(data, sizes->second.numbers(), gain);
    }
    if (!data.empty()) {
      result.insert(*sizes);
      result[kImagejData] = TiffTag::of_bytes(TIFF_BYTE, data);
    }
  } else if (is_ome_text(text_)) {
    text = corrected_ome(text_, result, changes);
  } else if (is_shape_text(text_) && !changes.size && !changes.planes) {
    text = text_;
  }
  if (!text.empty()) result[TIFFTAG_IMAGEDESCRIPTION] = TiffTag::of_bytes(TIFF_ASCII, text + '\0');
  return !text.empty();
}

}  // namespace halotile
