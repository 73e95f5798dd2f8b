#include "io/gdal/xml.h"

#include <utility>

#include "io/gdal/gdal.h"

namespace halotile {

XmlTree parse_xml(const std::string& text) {
  const GdalScope gdal;
  return {CPLParseXMLString(text.c_str()), CPLDestroyXMLNode};
}

std::vector<CPLXMLNode*> children_of(const CPLXMLNode* node, const char* name) {
  std::vector<CPLXMLNode*> children;
  for (CPLXMLNode* child = node != nullptr ? node->psChild : nullptr; child != nullptr;
       child = child->psNext) {
    const bool is_named = child->eType == CXT_Element || child->eType == CXT_Attribute;
    if (is_named && (name == nullptr || std::string_view(name) == child->pszValue))
      children.push_back(child);
  }
  return children;
}

void remove_child(CPLXMLNode* parent, CPLXMLNode* child) {
  CPLRemoveXMLChild(parent, child);
  CPLDestroyXMLNode(child);
}

XmlTree copy_of_node(CPLXMLNode* node) {
  CPLXMLNode* next = std::exchange(node->psNext, nullptr);
  XmlTree copy(CPLCloneXMLTree(node), CPLDestroyXMLNode);
  node->psNext = next;
  return copy;
}

std::string text_of(CPLXMLNode* node) {
  const std::unique_ptr<char, decltype(&VSIFree)> text(
      CPLSerializeXMLTree(copy_of_node(node).get()), VSIFree);
  return text ? text.get() : "";
}

}  // namespace halotile
