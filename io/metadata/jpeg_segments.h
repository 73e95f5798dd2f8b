// Reads and writes the segments of a JPEG that GDAL does not expose or cannot write.
#pragma once

#include <string>

#include "io/disk/file.h"
#include "io/metadata/photo_tags.h"

namespace halotile {

inline constexpr size_t kMostJpegExifBytes = 65'527;

PhotoTags read_jpeg_tags(const std::string& path);

// Estimates the bytes that libjpeg needs for the coefficients of a progressive JPEG. Returns zero
// for a JPEG that is decoded row by row.
size_t jpeg_coefficient_bytes(const std::string& path);

// Returns the contents of the segments that hold tags, each with its marker.
std::vector<std::pair<int, std::string>> jpeg_tag_segments(const std::string& path);

// Adds tags to a finished file, in place. `has_mask` says that GDAL has appended one.
void add_to_jpeg(const File& file, const PhotoTags& tags, bool has_mask);

}  // namespace halotile
