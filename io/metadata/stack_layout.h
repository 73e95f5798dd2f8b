// tifffile, ImageJ, OME and others describe a file's layout in its ImageDescription, and trust that
// text over the TIFF tags. It may stay only while it is true.
#pragma once

#include <set>
#include <string>

#include "io/metadata/description.h"
#include "io/tiff/tiff_directory.h"

namespace halotile {

// For an image that is taken alone. From ImageJ's text, this removes the layout lines and keeps the
// calibration. Any other such text is moved to the item SOURCE_IMAGEDESCRIPTION.
void disarm_layout_text(Description& description);

bool is_layout_text(const std::string& text);

// Carries a TIFF's layout over to the file of its results.
class StackLayout {
 public:
  // The input's first page's directory is at `first`.
  StackLayout(std::string source, std::uint64_t first);

  // ImageJ reads no tiles, and only some compressions.
  bool is_imagej_stack() const;
  // Returns whether it is OME's or ImageJ's text, and promises no further planes.
  bool is_of_one_plane() const;
  // Returns whether further images follow the pixels of the file's `pages`, with no directory.
  bool has_unlisted_images(size_t pages) const;

  // Gives a result the number and name of the page whose directory is at `page`.
  void name_page(std::uint64_t page, TiffDirectory& result) const;

  // What has become of the pages.
  struct Changes {
    bool has_own_name = false;  // The results' file is named as the input is.
    bool is_rescaled = false;
    bool size = false;
    bool type = false;
    bool samples = false;
    bool planes = false;
    std::set<std::string> types;
  };
  // Adds the changes of the page whose directory is at `page`, or of the first.
  void compare(std::optional<std::uint64_t> page, const TiffDirectory& result,
               Changes& changes) const;

  // Gives the first result the layout, corrected for the changes. Returns false if there is a
  // layout that cannot be kept.
  bool describe(TiffDirectory& result, const Changes& changes) const;

 private:
  TiffDirectory tags_of(std::uint64_t page) const;

  std::string source_;
  TiffFlavour flavour_;
  TiffDirectory first_;
  std::string text_;
  std::string imagej_data_;  // In little-endian order.
};

}  // namespace halotile
