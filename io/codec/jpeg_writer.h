// Encodes a JPEG's pixels through libjpeg, since GDAL always subsamples colour and writes no CMYK.
#pragma once

#include "io/codec/staged_pixels.h"

namespace halotile {

struct JpegSettings {
  int quality = 0;
  Size chroma;  // The pixels for each sample of colour.
  bool progressive = false;
};

// Replaces the pixels of the JPEG at `path` by `pixels`, and keeps its tags. Four bands are CMYK.
// Errors name `label`. Unless the image is small or progressive, threads encode runs of its rows,
// which restart markers join.
void refill_jpeg(const std::filesystem::path& path, const StagedPixels& pixels,
                 const JpegSettings& settings, const std::string& label);

// Returns the most rows whose coefficients refill_jpeg() keeps, if the JPEG is not progressive.
int64_t most_rows_kept_for_jpeg(int64_t width);

// Returns the lowest quality that quantises no frequency more coarsely than these segments of
// tables do, or 0 if they hold none.
int jpeg_quality_for(const std::string& table_segments);

}  // namespace halotile
