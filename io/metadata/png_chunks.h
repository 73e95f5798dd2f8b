// Reads and writes the chunks of a PNG that GDAL does not expose or cannot write.
#pragma once

#include <string>

#include "io/disk/file.h"
#include "io/metadata/photo_tags.h"

namespace halotile {

PhotoTags read_png_tags(const std::string& path);

std::string png_profile_chunk(const std::string& profile);

bool is_interlaced_png(const std::string& path);

// Adds tags to a finished file, in place.
void add_to_png(const File& file, const PhotoTags& tags);

}  // namespace halotile
