// Encodes a JPEG's pixels through libjpeg, since GDAL always subsamples colour and writes no CMYK.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/rect.h"

namespace halotile {

struct JpegSettings {
  int quality = 0;
  Size chroma;  // The pixels for each sample of colour.
  bool progressive = false;
};

// Replaces the pixels of the JPEG at `path` by those of the GDALDatasetH `pixels`, and keeps its
// tags. Four bands are CMYK. Errors name `label`.
void refill_jpeg(const std::filesystem::path& path, void* pixels, const JpegSettings& settings,
                 const std::function<void(double)>& progress, const std::string& label);

// Returns the lowest quality that quantises no frequency more coarsely than these segments of
// tables do, or 0 if they hold none.
int jpeg_quality_for(const std::string& table_segments);

}  // namespace halotile
