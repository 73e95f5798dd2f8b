#include "io/metadata/xmp.h"

#include <cpl_string.h>

#include <algorithm>
#include <array>
#include <functional>

#include "core/text.h"
#include "io/gdal/xml.h"

namespace halotile {
namespace {

constexpr const char* kExtensionName = "xmpNote:HasExtendedXMP";

struct PictureProperty {
  const char* start;  // How the property's name begins.
  const char* what;
};
constexpr auto kPictureProperties = std::to_array<PictureProperty>({
    {"xmp:Thumbnails", ""},
    {"xap:Thumbnails", ""},
    {"xmpGImg:image", ""},
    {"xmp:PageInfo", ""},
    {"Container:", ""},
    {"GContainer:", ""},
    {"hdrgm:", "HDR gain map"},
    {"HDRGainMap:", "HDR gain map"},
    {"GImage:", "further pictures"},
    {"GCamera:RelitInputImageData", "further pictures"},
    {"GDepth:", "depth map"},
    {"Device:", "depth map"},
    {"GCamera:MotionPhoto", "video"},
    {"GCamera:MicroVideo", "video"},
    {"Camera:MotionPhoto", "video"},
});

class Packet {
 public:
  explicit Packet(const std::string& text)
      : tree_(parse_xml(text)), rdf_(CPLSearchXMLNode(tree_.get(), "=rdf:RDF")) {}

  bool is_sound() const { return rdf_ != nullptr; }

  // Returns the elements that hold properties.
  std::vector<CPLXMLNode*> holders() const { return children_of(rdf_, "rdf:Description"); }

  // Returns whether there was any such property or namespace. `deep` looks inside the others too.
  bool remove(const std::function<bool(const std::string& name)>& is_unwanted,
              bool deep = false) const {
    bool any = false;
    for (std::vector<CPLXMLNode*> left = holders(); !left.empty();) {
      CPLXMLNode* holder = left.back();
      left.pop_back();
      for (CPLXMLNode* property : children_of(holder)) {
        if (is_unwanted(property->pszValue)) {
          remove_child(holder, property);
          any = true;
        } else if (deep) {
          left.push_back(property);
        }
      }
    }
    return any;
  }

  void add(CPLXMLNode* holder) const { CPLAddXMLChild(rdf_, holder); }

  // Gives this packet's namespaces to an element that is to stand in another.
  void declare_namespaces(CPLXMLNode* holder) const {
    for (const CPLXMLNode* outer : {rdf_, CPLSearchXMLNode(tree_.get(), "=x:xmpmeta")}) {
      for (const CPLXMLNode* own : children_of(outer)) {
        if (STARTS_WITH(own->pszValue, "xmlns:") && children_of(holder, own->pszValue).empty())
          CPLAddXMLAttributeAndValue(holder, own->pszValue, CPLGetXMLValue(own, "", ""));
      }
    }
  }

  std::string bare_text() const {
    CPLXMLNode* outer = CPLSearchXMLNode(tree_.get(), "=x:xmpmeta");
    return outer != nullptr
               ? text_of(outer)
               : R"(<x:xmpmeta xmlns:x="adobe:ns:meta/">)" + text_of(rdf_) + "</x:xmpmeta>";
  }

  std::string text() const {
    return "<?xpacket begin=\"\uFEFF\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n" + bare_text() +
           "<?xpacket end=\"w\"?>";
  }

 private:
  XmlTree tree_;
  CPLXMLNode* rdf_;
};

bool is_property(const std::string& name) {
  return !name.starts_with("xmlns:") && !name.starts_with("rdf:");
}

}  // namespace

std::string without_pictures(const std::string& xmp, std::set<std::string>& left_out) {
  if (std::ranges::none_of(kPictureProperties, [&](const PictureProperty& property) {
        return xmp.find(property.start) != std::string::npos;
      })) {
    return xmp;
  }
  const Packet packet(xmp);
  if (!packet.is_sound()) {
    left_out.insert("damaged XMP");
    return {};
  }
  const bool changed = packet.remove(
      [&](const std::string& name) {
        for (const auto& [start, what] : kPictureProperties) {
          if (name + ':' == std::string("xmlns:") + start) return true;
          if (!name.starts_with(start)) continue;
          if (*what != '\0') left_out.insert(what);
          return true;
        }
        return false;
      },
      true);
  return changed ? packet.text() : xmp;
}

std::string without_properties(const std::string& xmp, const std::vector<std::string>& starts) {
  const Packet packet(xmp);
  const bool changed = packet.remove([&](const std::string& name) {
    return std::ranges::any_of(starts,
                               [&](const std::string& start) { return name.starts_with(start); });
  });
  return changed ? packet.text() : xmp;
}

SplitXmp SplitXmp::of(const std::string& xmp, size_t most_standard_bytes) {
  if (xmp.size() <= most_standard_bytes) return {xmp};
  const Packet standard(xmp);
  if (standard.is_sound() && standard.text().size() <= most_standard_bytes)
    return {standard.text()};

  // Many programs read only the standard packet, so the largest properties leave it first.
  constexpr size_t kNoteBytes = 1000;
  std::vector<std::pair<size_t, std::string>> sizes;
  for (const CPLXMLNode* holder : standard.holders()) {
    for (CPLXMLNode* property : children_of(holder)) {
      if (is_property(property->pszValue))
        sizes.emplace_back(text_of(property).size(), property->pszValue);
    }
  }
  std::ranges::sort(sizes);
  std::set<std::string> moved;
  for (; !sizes.empty() && standard.text().size() + kNoteBytes > most_standard_bytes;
       sizes.pop_back()) {
    moved.insert(sizes.back().second);
    standard.remove([&](const std::string& name) { return moved.contains(name); });
  }
  const Packet rest(xmp);
  rest.remove([&](const std::string& name) { return is_property(name) && !moved.contains(name); });

  SplitXmp split{.extension = rest.is_sound() ? rest.bare_text() : xmp};
  split.digest = CPLString(halotile::digest(split.extension) + halotile::digest(xmp)).toupper();
  const Packet blank(R"(<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>)");
  const Packet& first = standard.is_sound() ? standard : blank;
  CPLXMLNode* note = CPLCreateXMLNode(nullptr, CXT_Element, "rdf:Description");
  CPLAddXMLAttributeAndValue(note, "rdf:about", "");
  CPLAddXMLAttributeAndValue(note, "xmlns:xmpNote", "http://ns.adobe.com/xmp/note/");
  CPLAddXMLAttributeAndValue(note, kExtensionName, split.digest.c_str());
  first.add(note);
  split.standard = first.text();
  return split;
}

std::string SplitXmp::joined() const {
  if (extension.empty()) return standard;
  const Packet whole(standard);
  const Packet rest(extension);
  if (!whole.is_sound() || !rest.is_sound()) return standard;
  whole.remove([](const std::string& name) { return name == kExtensionName; });
  for (CPLXMLNode* holder : rest.holders()) {
    rest.declare_namespaces(holder);
    whole.add(copy_of_node(holder).release());
  }
  return whole.text();
}

}  // namespace halotile
