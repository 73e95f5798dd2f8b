// The parts of JPEG and PNG files that GDAL does not show or cannot write.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace halotile {

// The embedded EXIF structure, or "".
std::string jpeg_exif(const std::string& path);
std::string png_exif(const std::string& path);

// What libjpeg holds to decode a progressive file. It is zero for one that decodes row by row.
std::size_t jpeg_coefficient_bytes(const std::string& path);

bool is_interlaced_png(const std::string& path);

// These rewrite a finished file with an EXIF structure and an XMP packet, either of which may be
// empty. Errors name `label`.
void add_to_jpeg(const std::filesystem::path& path, const std::string& exif, const std::string& xmp,
                 const std::string& label);
void add_to_png(const std::filesystem::path& path, const std::string& exif, const std::string& xmp,
                const std::string& label);

}  // namespace halotile
