// Conveniences for GDAL's XML trees.
#pragma once

#include <cpl_minixml.h>

#include <memory>
#include <string>
#include <vector>

namespace halotile {

using XmlTree = std::unique_ptr<CPLXMLNode, decltype(&CPLDestroyXMLNode)>;

// Returns null if the text is not XML.
XmlTree parse_xml(const std::string& text);

// Returns the attributes and elements of a node, which may be null. With a `name`, returns only
// those that have it.
std::vector<CPLXMLNode*> children_of(const CPLXMLNode* node, const char* name = nullptr);

void remove_child(CPLXMLNode* parent, CPLXMLNode* child);

// These leave out the node's later siblings.
XmlTree copy_of_node(CPLXMLNode* node);
std::string text_of(CPLXMLNode* node);

}  // namespace halotile
