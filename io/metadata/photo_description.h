// Moves a photo's tags into its Description, and from there into each kind of file.
#pragma once

#include "io/disk/file.h"
#include "io/metadata/description.h"
#include "io/tiff/tiff_directory.h"

namespace halotile {

// These add to what GDAL has read, or replace it.
void take_photo_tags(PhotoTags tags, Description& description);
void take_tiff_tags(const ByteReader& read, std::uint64_t directory, Description& description);

// Says that the pixels have been turned upright, and now have `size`.
void mark_upright(Size size, Description& description);

// Returns whether a JPEG, PNG or WebP needs GDAL's .aux.xml beside it, as it does for its place on
// the earth and for what its bands mean.
bool needs_sidecar(const Description& description);

// Returns the tags for a JPEG, PNG or WebP. Without a sidecar, other metadata items become texts.
PhotoTags photo_tags_of(const Description& description, bool for_jpeg = false);

// Adds the tags that GDAL cannot write to the first image of a finished TIFF. That includes the
// colour space: until now the bands are plain, so that GDAL never converts them.
void add_to_tiff(const File& file, const Description& description, bool is_rescaled);

}  // namespace halotile
