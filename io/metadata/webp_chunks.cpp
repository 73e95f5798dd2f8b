#include "io/metadata/webp_chunks.h"

#include <webp/decode.h>
#include <webp/mux.h>

#include "core/error.h"
#include "io/gdal/gdal.h"
#include "io/tiff/tiff_directory.h"

namespace halotile {
namespace {

constexpr const char* kRecordChunk = "HALO";

WebPData view_of_bytes(const std::string& bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

// The result refers to `file`. It is null if that is damaged.
std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)> chunks_of(const std::string& file) {
  const WebPData data = view_of_bytes(file);
  return {WebPMuxCreate(&data, 0), WebPMuxDelete};
}

}  // namespace

PhotoTags read_webp_tags(const std::string& path) {
  const VsiFile source(path);
  const std::string file = source.read(0, source.size());
  const auto chunks = chunks_of(file);
  const auto chunk = [&](const char* type) {
    WebPData data{};
    WebPMuxGetChunk(chunks.get(), type, &data);
    return std::string(data.bytes, data.bytes + data.size);
  };
  PhotoTags tags{.exif = chunk("EXIF"),
                 .xmp = chunk("XMP "),
                 .profile = chunk("ICCP"),
                 .record = chunk(kRecordChunk)};
  if (tags.exif.starts_with("Exif")) tags.exif.erase(0, 6);
  constexpr int kLossless = 2;
  WebPBitstreamFeatures features{};
  WebPGetFeatures(view_of_bytes(file).bytes, file.size(), &features);
  if (features.has_animation != 0)
    throw JobError("{}: it is an animation, and halotile takes only still pictures", path);
  tags.extras.lossless = features.format == kLossless;
  return tags;
}

void add_to_webp(const File& file, const PhotoTags& tags) {
  const std::string plain = reader_of(file)(0, file.size());
  const auto chunks = chunks_of(plain);
  for (const auto& [type, contents] : {std::pair{"EXIF", &tags.exif},
                                       {"XMP ", &tags.xmp},
                                       {"ICCP", &tags.profile},
                                       {kRecordChunk, &tags.record}}) {
    const WebPData data = view_of_bytes(*contents);
    if (data.size > 0) WebPMuxSetChunk(chunks.get(), type, &data, 0);
  }
  WebPData whole{};
  const std::unique_ptr<WebPData, decltype(&WebPDataClear)> owner(&whole, WebPDataClear);
  ensure(WebPMuxAssemble(chunks.get(), &whole) == WEBP_MUX_OK, "GDAL writes a sound WebP");
  file.write(0, std::as_bytes(std::span(whole.bytes, whole.size)));
  file.resize(whole.size);
}

}  // namespace halotile
