// tifffile, ImageJ, OME and others describe a file's layout in its ImageDescription, and trust that
// text over the TIFF tags. It may stay only while it is true.
#pragma once

#include <string>

#include "io/metadata/description.h"
#include "io/tiff/tiff_directory.h"

namespace halotile {

// For an image that is taken alone. From ImageJ's text, this removes the layout lines and keeps the
// calibration. Any other such text is moved to the item SOURCE_IMAGEDESCRIPTION.
void disarm_layout_text(Description& description);

// Returns how many images an ImageDescription of ImageJ's promises, or 0 for any other text.
size_t images_promised_by(const std::string& text);

// Carries the layout of a file with pages over to the file of their results.
class StackLayout {
 public:
  // The input's first page's directory is at `first`.
  StackLayout(const std::string& source, std::uint64_t first);

  // ImageJ reads no tiles, and only some compressions.
  bool is_imagej() const { return images_promised_by(text_) > 0; }

  // Gives a result the number and name of the page whose directory is at `page`.
  void name_page(std::uint64_t page, TiffDirectory& result) const;

  // Gives the first result the layout, corrected for its size and type. `has_own_name` says that
  // the results' file is named as the input is. Returns false if there is a layout that cannot be
  // kept.
  bool describe(TiffDirectory& result, bool has_own_name) const;

 private:
  std::shared_ptr<const VsiFile> file_;
  ByteReader read_;
  TiffFlavour flavour_;
  TiffDirectory first_;
  std::string text_;
};

}  // namespace halotile
