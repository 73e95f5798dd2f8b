#include "io/read/intensity_reader.h"

#include <fmt/format.h>

#include "io/disk/names.h"
#include "io/gdal/memory_vrt.h"

namespace halotile {

std::shared_ptr<ChunkReader> make_intensity_reader(const std::string& source, GDALDatasetH dataset,
                                                   const std::vector<int>& bands) {
  const Size size = size_of_dataset(dataset);
  std::string xml =
      fmt::format(R"(<VRTDataset rasterXSize="{}" rasterYSize="{}">)", size.width, size.height);
  for (const int band : bands) {
    xml += fmt::format(R"(<VRTRasterBand dataType="Float32" subClass="VRTDerivedRasterBand">)"
                       "<PixelFunctionType>intensity</PixelFunctionType>"
                       "<SourceTransferType>CFloat32</SourceTransferType><SimpleSource>"
                       "<SourceFilename>{}</SourceFilename><SourceBand>{}</SourceBand>"
                       "</SimpleSource></VRTRasterBand>",
                       for_xml(readable_name(source)), band);
  }
  return open_vrt_text(xml + "</VRTDataset>", {}).layers.readers[0];
}

}  // namespace halotile
