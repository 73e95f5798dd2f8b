// Finds the pages of a TIFF, and joins finished TIFFs as the pages of one.
#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "io/tiff/tiff_directory.h"

namespace halotile {

// Returns the offsets of the directories that are pages, and not overviews or masks. Throws a
// DamageError that names `label` if their chain breaks off.
std::vector<std::uint64_t> pages_of(const ByteReader& read, const std::string& label);

// Returns the offset of the directory that holds a page's mask, or 0 if it has none.
std::uint64_t mask_of_page(const ByteReader& read, std::uint64_t page);

// Returns GDAL's name for the page whose directory is at `offset`.
std::string name_of_page(const std::string& file, std::uint64_t offset);

// Returns the tags of a finished TIFF's first image.
TiffDirectory first_tags_of(const File& file);

using EditPage = std::function<void(size_t page, TiffDirectory& tags)>;

// Writes all the pixels in one run, page after page, and then the directories. ImageJ needs that.
// Each file has one directory.
void join_tiffs(const std::vector<std::filesystem::path>& pages, const File& joined,
                const EditPage& edit, const std::string& label, const std::stop_token& stop);

}  // namespace halotile
