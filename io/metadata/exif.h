// A photo's EXIF tags, carried between formats. GDAL reads them only as text, and would write them
// back rounded or not at all. Thumbnails and previews are dropped on reading, since they would go
// on showing the picture as it was.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "core/rect.h"
#include "io/tiff/tiff_directory.h"

namespace halotile {

class Exif {
 public:
  struct Directories {
    TiffDirectory image;
    TiffDirectory camera;
    TiffDirectory gps;
    TiffDirectory interoperability;
  };
  static constexpr size_t kMostValueBytes = 1 << 20;

  Exif() = default;
  // Keeps the tags that describe the photo, and not those that say how a file stores it.
  explicit Exif(Directories directories);

  // Parses the TIFF structure that a JPEG or PNG embeds. Malformed tags are skipped.
  static Exif from_blob(std::string blob);
  // Reads the tags of a TIFF file through `read`. `directory` is the offset of the image's
  // directory.
  static Exif from_tiff(const ByteReader& read, std::uint64_t directory);

  // Returns true if there is nothing here beyond what GDAL's own metadata carries.
  bool empty() const;
  bool has_tags_for_tiff() const;  // Also counts those that no other format would miss.
  // Whether it came whole from a JPEG or the like, and not from the tags of a TIFF.
  bool is_embedded() const { return !blob_.empty(); }
  // Returns the EXIF orientation, from 1 to 8. It is 1 if the pixels are stored upright.
  int orientation() const;
  std::optional<std::array<double, 2>> resolution() const;  // Pixels per inch.
  // Cameras say this in two tags, in place of a profile.
  bool is_adobe_rgb() const;

  // Most makers' notes hold offsets, and so survive only in the original structure. Returns whether
  // they are lost if the structure may have at most `most_bytes`.
  bool loses_maker_notes(size_t most_bytes) const;

  // These change a tag only if it is there.
  void set_upright();
  void set_size(Size size);
  void set_srgb();
  // Adds a tag to the image's directory. Returns false if the original structure is being kept.
  bool add_text(std::uint16_t tag, const std::string& text);

  // Returns "" if there are no tags.
  std::string to_blob(size_t most_bytes = SIZE_MAX) const;

  // Appends the other directories to `bytes`, which will begin at the even offset `start` of a
  // file. Returns the tags for the image's own directory.
  TiffDirectory place(const TiffFlavour& flavour, std::uint64_t start, std::string& bytes) const;

 private:
  void set_number(bool of_camera, std::uint16_t tag, std::uint32_t value);

  std::string blob_;  // The original structure, if there is one.
  Directories tags_;
  bool has_fixed_notes_ = false;
};

}  // namespace halotile
