// Reads and writes the tags of a WebP, through libwebpmux.
#pragma once

#include <string>

#include "io/disk/file.h"
#include "io/metadata/photo_tags.h"

namespace halotile {

PhotoTags read_webp_tags(const std::string& path);

// Adds tags to a finished file, which is written again.
void add_to_webp(const File& file, const PhotoTags& tags);

}  // namespace halotile
