// Photoshop's resource blocks, in which JPEGs hold their IPTC record and TIFFs their paths.
#pragma once

#include <string>
#include <string_view>

#include "io/metadata/photo_tags.h"

namespace halotile {

// Sets `iptc` and `photoshop`. Thumbnails and second copies of other tags are dropped.
void take_resources(std::string_view blocks, PhotoExtras& extras);

// Returns the datasets of an IPTC record, without a preview or any other embedded file.
std::string without_iptc_preview(std::string_view iptc);

// Returns the blocks of both members.
std::string resources_of(const PhotoExtras& extras);

}  // namespace halotile
