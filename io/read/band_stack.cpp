#include "io/read/band_stack.h"

#include <fmt/ranges.h>

#include "io/disk/names.h"
#include "io/gdal/gdal.h"
#include "io/gdal/memory_vrt.h"

namespace halotile {

bool can_stack(const Input& one, const Input& other) {
  const auto is_plain_band = [](const Input& input) {
    const Encoding& encoding = input.layers.encoding;
    return input.description.geotransform && encoding.planes() == 1 && input.pages.empty() &&
           !input.is_class_map && encoding.type != PixelType::int8;
  };
  return is_plain_band(one) && is_plain_band(other) && one.size == other.size &&
         one.description.geotransform == other.description.geotransform &&
         one.layers.encoding.type == other.layers.encoding.type;
}

Input open_stack(const std::vector<Input>& bands) {
  const Input& first = bands.front();
  std::string xml = fmt::format(
      R"(<VRTDataset rasterXSize="{}" rasterYSize="{}"><GeoTransform>{}</GeoTransform>)",
      first.size.width, first.size.height, fmt::join(*first.description.geotransform, ","));
  for (const Input& band : bands) {
    xml += fmt::format(
        R"(<VRTRasterBand dataType="{}"><SimpleSource><SourceFilename>{}</SourceFilename>)"
        R"(<SourceBand>1</SourceBand></SimpleSource></VRTRasterBand>)",
        GDALGetDataTypeName(gdal_type(band.layers.encoding.type)),
        for_xml(absolute_name(band.source)));
  }
  Input stack = open_vrt_text(xml + "</VRTDataset>", {.all_valid = first.all_valid});
  stack.path = first.path;
  stack.unasked.clear();
  Encoding& encoding = stack.layers.encoding;
  for (size_t i = 0; i < bands.size(); ++i) encoding.nodata[i] = bands[i].layers.encoding.nodata[0];
  encoding.bits = first.layers.encoding.bits;
  encoding.masks = first.layers.encoding.masks;
  stack.own_mask = first.own_mask;
  stack.layers.readers.insert(stack.layers.readers.end(), first.layers.readers.begin() + 1,
                              first.layers.readers.end());
  return stack;
}

}  // namespace halotile
