#include "io/formats/format.h"

#include <strings.h>
#include <unistd.h>
#include <algorithm>

#include "core/bytes.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"
#include "io/write/target.h"

namespace halotile {
namespace {

const std::vector<Format>& all_formats() {
  static const std::vector<Format> all = [] {
    std::vector<Format> formats;
    for (const auto part : {tiff_formats, photo_formats, camera_formats, grid_formats}) {
      std::ranges::move(part(), std::back_inserter(formats));
    }
    return formats;
  }();
  return all;
}

}  // namespace

const Format& format_of(const std::string& driver) {
  static const Format unlisted;
  const auto found = std::ranges::find(all_formats(), driver, &Format::driver);
  return found != all_formats().end() ? *found : unlisted;
}

const Format* format_with_extension(const std::string& extension) {
  for (const Format& format : all_formats()) {
    for (const std::string& own : format.extensions) {
      if (strcasecmp(own.c_str(), extension.c_str()) == 0) return &format;
    }
  }
  return nullptr;
}

const Format* camera_format_of(const std::string& source) {
  const GdalScope gdal;
  const std::string extension = std::filesystem::path(shown_name(source)).extension();
  const Format* named = format_with_extension(extension);
  const bool is_local =
      access(source.c_str(), R_OK) == 0 && std::filesystem::is_regular_file(source);
  VSIStatBufL status{};
  for (const Format& format : all_formats()) {
    if (format.reading.recognises == nullptr || (!is_local && &format != named)) continue;
    if (VSIStatL(source.c_str(), &status) != 0 || !VSI_ISREG(status.st_mode) || status.st_size == 0)
      break;
    if (format.reading.recognises(source, &format == named)) return &format;
  }
  return nullptr;
}

size_t memory_for_rows(const Target& target, const CreationOptions& /*options*/) {
  return 32_MiB + 8 * target.blocks.encoding.bytes({target.blocks.grid.area.width, 1});
}

}  // namespace halotile
