#include "io/metadata/stack_layout.h"

#include <fmt/format.h>
#include <tiff.h>

#include <algorithm>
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

bool is_layout_text(const std::string& text) {
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  return is_imagej_text(text) || is_ome_text(text) || is_shape_text(text) ||
         text.starts_with("Aperio ") || text.starts_with("state.") || has("scanimage.") ||
         has("<MetaData>") || has("PerkinElmer-QPI");
}

std::uint64_t first_number(const TiffDirectory& tags, std::uint16_t tag) {
  return tags.contains(tag) ? tags.at(tag).numbers()[0] : 1;
}

// ImageJ's data is in the file's byte order. A header lists each kind of entry with its count, and
// the entries follow: texts in UTF-16, ranges in doubles, and the rest in bytes.
std::string little_endian_imagej(std::string data, const std::vector<std::uint64_t>& sizes) {
  const std::string header = data.substr(0, sizes[0]);
  std::vector<size_t> words = {4};
  for (size_t at = 4; at + 8 <= header.size(); at += 8) {
    const std::string kind = header.substr(at, 4);
    const bool is_text = kind == "info" || kind == "labl" || kind == "prop";
    const size_t count = TiffFlavour{.swapped = true}.number_at(reader_of(header), at + 4, 4);
    words.insert(words.end(), std::min(count, sizes.size()),
                 is_text ? 2 : (kind == "rang" ? 8 : 1));
  }
  size_t start = 0;
  for (size_t entry = 0; entry < std::min(words.size(), sizes.size()); start += sizes[entry++]) {
    const size_t end = std::min(start + sizes[entry], data.size());
    for (size_t at = start; at + words[entry] <= end; at += words[entry])
      std::ranges::reverse(std::span(data).subspan(at, words[entry]));
  }
  return data;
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
std::string corrected_ome(const std::string& text, const TiffDirectory& before,
                          const TiffDirectory& after, bool has_own_name) {
  const XmlTree tree = parse_xml(text);
  const CPLXMLNode top{.psChild = tree.get()};
  const std::vector<CPLXMLNode*> roots = elements_named({const_cast<CPLXMLNode*>(&top)}, "OME");
  const std::vector<CPLXMLNode*> images = elements_named(elements_named(roots, "Image"), "Pixels");
  if (images.empty()) return has_own_name ? text : "";  // The layout is in a file of its own.

  // Pixels that name no file are in this one. Those in other files are right only for a batch,
  // whose results have the same names.
  for (CPLXMLNode* planes : elements_named(images, "TiffData")) {
    for (CPLXMLNode* file : elements_named({planes}, "UUID")) {
      if (EQUAL(CPLGetXMLValue(file, "", ""), CPLGetXMLValue(roots[0], "UUID", "none"))) {
        remove_child(planes, file);
      } else if (!has_own_name) {
        return {};
      }
    }
  }
  for (CPLXMLNode* pixels : images) {
    for (const auto& [name, tag] :
         {std::pair{"#SizeX", TIFFTAG_IMAGEWIDTH}, {"#SizeY", TIFFTAG_IMAGELENGTH}}) {
      if (first_number(before, tag) != first_number(after, tag))
        CPLSetXMLValue(pixels, name, std::to_string(first_number(after, tag)).c_str());
    }
    for (const char* stale : {"BigEndian", "Interleaved"}) {
      for (CPLXMLNode* attribute : children_of(pixels, stale)) remove_child(pixels, attribute);
    }
    if (ome_type_of(before) == ome_type_of(after)) continue;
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

size_t images_promised_by(const std::string& text) {
  const size_t at = text.find("\nimages=");
  return is_imagej_text(text) && at != std::string::npos ? std::strtoul(&text[at + 8], nullptr, 10)
                                                         : 0;
}

StackLayout::StackLayout(const std::string& source, std::uint64_t first) {
  const GdalScope gdal;
  file_ = std::make_shared<VsiFile>(source);
  read_ = reader_of(*file_);
  flavour_ = TiffFlavour::of(read_);
  first_ = flavour_.parse(read_, first, kMostTagBytes);
  const std::string& bytes = first_[TIFFTAG_IMAGEDESCRIPTION].bytes;
  text_ = bytes.substr(0, bytes.find('\0'));
}

void StackLayout::name_page(std::uint64_t page, TiffDirectory& result) const {
  const GdalScope gdal;
  constexpr size_t kLongestName = 1024;
  TiffDirectory own = flavour_.parse(read_, page, kLongestName);
  for (const std::uint16_t tag : {TIFFTAG_PAGENAME, TIFFTAG_PAGENUMBER})
    result.insert(own.extract(tag));
  if (first_number(own, TIFFTAG_SUBFILETYPE) == FILETYPE_PAGE)
    result.insert(own.extract(TIFFTAG_SUBFILETYPE));
}

bool StackLayout::describe(TiffDirectory& result, bool has_own_name) const {
  if (!is_layout_text(text_)) return true;
  const auto is_same = [&](std::uint16_t tag) {
    return first_number(first_, tag) == first_number(result, tag);
  };
  // ImageJ's own colour table for a stack of one channel becomes RGB.
  const bool is_coloured = is_imagej() && text_.find("\nchannels=") == std::string::npos &&
                           first_number(result, TIFFTAG_SAMPLESPERPIXEL) == 3;
  if (!is_same(TIFFTAG_SAMPLESPERPIXEL) && !is_coloured) return false;
  std::string text;
  if (is_ome_text(text_) && !is_imagej_text(text_)) {
    text = corrected_ome(text_, first_, result, has_own_name);
  } else if (is_imagej_text(text_) ||
             (is_shape_text(text_) && is_same(TIFFTAG_IMAGEWIDTH) && is_same(TIFFTAG_IMAGELENGTH) &&
              is_same(TIFFTAG_PLANARCONFIG))) {
    text = text_;
  }
  if (text.empty()) return false;
  result[TIFFTAG_IMAGEDESCRIPTION] = TiffTag::of_bytes(TIFF_ASCII, text + '\0');
  if (first_.contains(kImagejSizes) && first_.contains(kImagejData)) {
    result[kImagejSizes] = first_.at(kImagejSizes);
    std::string& data = (result[kImagejData] = first_.at(kImagejData)).bytes;
    if (flavour_.swapped) data = little_endian_imagej(data, first_.at(kImagejSizes).numbers());
  }
  return true;
}

}  // namespace halotile
