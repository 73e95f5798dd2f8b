// A photo's tags, in one form for all the formats that can hold them.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/rect.h"

namespace halotile {

struct TextItem {
  std::string key;
  std::string value;
  std::string png_chunk;  // The whole chunk, if the text came from a PNG.
};

// The tags that have no place in GDAL's metadata. Any member may be empty.
struct PhotoExtras {
  std::string iptc;       // The datasets of the IPTC record.
  std::string photoshop;  // Photoshop's other resources, such as clipping paths.
  std::vector<std::string> comments;
  std::vector<TextItem> texts;
  std::string png_colour;  // Whole gAMA, cHRM, sRGB and cICP chunks, and the like.
  bool is_hdr = false;     // Its cICP chunk says so.
  std::string png_aspect;  // A whole pHYs chunk that has no unit.

  // The driver in whose files other tags say what the profile says, so that it need not be stored.
  std::string profile_implied_in;

  // How the file was compressed.
  int quality = 0;             // The lowest JPEG quality that loses no more than the file did.
  std::optional<Size> chroma;  // The pixels for each sample of a JPEG's colour.
  bool lossless = false;       // It is a lossless WebP.

  // What the file holds that would not match a changed picture, such as "HDR gain map".
  std::set<std::string> left_out;

  // Samsung's phones append their own notes to a file, with any video or unedited picture.
  void note_trailer(std::string_view end_of_file) {
    if (end_of_file.ends_with("SEFT")) left_out.insert("Samsung trailer");
  }
};

struct PhotoTags {
  std::string exif;  // The embedded TIFF structure.
  std::string xmp;
  std::string profile;  // An ICC profile that GDAL does not read or write.
  std::optional<std::array<double, 2>> resolution;  // Pixels per inch.
  std::string record;
  PhotoExtras extras;
};

inline constexpr const char* kJobRecordItem = "HALOTILE_JOB";

// No single tag is read beyond this size.
inline constexpr size_t kMostTagBytes = size_t{64} << 20U;

}  // namespace halotile
