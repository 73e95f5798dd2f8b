// Edits XMP packets. A packet that needs no change keeps its bytes.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace halotile {

// Returns the packet without the pictures that it embeds, and without the properties that announce
// pictures elsewhere in the file. Those other than thumbnails are named in `left_out`.
std::string without_pictures(const std::string& xmp, std::set<std::string>& left_out);

// Removes the properties whose names begin in one of these ways.
std::string without_properties(const std::string& xmp, const std::vector<std::string>& starts);

// A JPEG holds XMP as a standard packet, and an extension with whatever does not fit in that.
struct SplitXmp {
  std::string standard;
  std::string extension;
  std::string digest;  // Names the extension, in 32 characters.

  static SplitXmp of(const std::string& xmp, size_t most_standard_bytes);
  std::string joined() const;
};

}  // namespace halotile
