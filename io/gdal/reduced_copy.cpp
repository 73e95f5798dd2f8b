#include "io/gdal/reduced_copy.h"

#include <gdal_utils.h>

#include "core/error.h"
#include "io/formats/format.h"
#include "io/gdal/gdal.h"

namespace halotile {
namespace {

constexpr int kMostBands = 16;  // The copy includes every band, not only the chosen ones.

// Returns whether an overview's part of `region` is at least as wide as `size` and has at most
// `most_pixels`. GDAL reads from the coarsest overview that is fine enough.
bool has_small_overview(GDALRasterBandH band, const Rect& region, Size size, int64_t most_pixels) {
  for (int level = 0; level < GDALGetOverviewCount(band); ++level) {
    GDALRasterBandH overview = GDALGetOverview(band, level);
    if (overview == nullptr) continue;
    const Size own{
        ceil_div(GDALGetRasterBandXSize(overview) * region.width, GDALGetRasterBandXSize(band)),
        ceil_div(GDALGetRasterBandYSize(overview) * region.height, GDALGetRasterBandYSize(band))};
    if (own.width >= size.width && own.area() <= most_pixels) return true;
  }
  return false;
}

}  // namespace

bool with_reduced_copy(const std::string& path, const InputOptions& options, const Rect& region,
                       Size size, int64_t most_pixels,
                       const std::function<void(const Input&)>& use) {
  const GdalScope gdal;
  const Dataset source = open_dataset(path);
  if (!options.mask.empty() || GDALGetRasterCount(source.get()) > kMostBands ||
      !has_small_overview(GDALGetRasterBand(source.get(), 1), region, size, most_pixels)) {
    return false;
  }
  const std::string folder = fmt::format("/vsimem/halotile-reduced-{}", source.get());
  const std::unique_ptr<const char, decltype(&VSIRmdirRecursive)> remover(folder.c_str(),
                                                                          VSIRmdirRecursive);
  const std::string name = folder + "/copy.tif";
  CPLStringList words =
      to_list({"-of", kTiffDriver, "-srcwin", std::to_string(region.x), std::to_string(region.y),
               std::to_string(region.width), std::to_string(region.height), "-outsize",
               std::to_string(size.width), std::to_string(size.height)});
  const std::unique_ptr<GDALTranslateOptions, decltype(&GDALTranslateOptionsFree)> settings(
      GDALTranslateOptionsNew(words.List(), nullptr), GDALTranslateOptionsFree);
  if (!Dataset(GDALTranslate(name.c_str(), source.get(), settings.get(), nullptr))) return false;
  use(open_input(name, options));
  return true;
}

}  // namespace halotile
