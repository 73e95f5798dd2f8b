#include "io/products/cloud_masks.h"

#include <filesystem>

#include "core/error.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"
#include "io/products/product_names.h"

namespace halotile {
namespace {

// Returns the quality bands that a product might have, with the best first.
std::vector<MaskRule> possible_cloud_masks(const std::string& path) {
  namespace fs = std::filesystem;
  const std::string extension = fs::path(path).extension();
  const std::optional<BandName> band = band_in(path);
  const std::string product = mission_product_of(path);
  const bool is_landsat = !product.empty() && !product.ends_with('/');
  if (!band && !is_landsat) return {};
  const std::string prefix = is_landsat ? product + '_' : band->prefix;

  // Landsat: fill, where the sky is unknown, then dilated cloud, cirrus, cloud and shadow.
  // Collection 1 has one bit for cloud.
  std::vector<MaskRule> rules = {{prefix + "QA_PIXEL" + extension, {0, 1, 2, 3, 4}}};
  if (fs::path(product).filename().native().find("_01_") != std::string::npos)
    rules.push_back({prefix + "BQA" + extension, {0, 4}});
  if (is_landsat) return rules;
  // Harmonized Landsat and Sentinel-2: cloud, its surroundings and shadow.
  rules.push_back({prefix + "Fmask" + extension, {1, 2, 3}});

  // Sentinel-2, level 2A: no data, shadow, cloud of medium and of high probability, and cirrus.
  const std::vector<int64_t> cloudy = {0, 3, 8, 9, 10};
  const std::string name = prefix.substr(prefix.rfind('/') + 1);
  const std::string folder = prefix.substr(0, prefix.size() - name.size());
  const bool is_coarse = band->band.ends_with("60m") || folder.ends_with("R60m/");
  for (const std::string resolution : {is_coarse ? "60m" : "20m", "60m"}) {
    for (const std::string& place : {folder, fmt::format("{}../R{}/", folder, resolution)}) {
      for (const std::string& suffix : {'_' + resolution, std::string()})
        rules.push_back({fmt::format("{}{}SCL{}{}", place, name, suffix, extension), {}, cloudy});
    }
  }
  // Level 1C: a band for opaque cloud, and one for cirrus.
  rules.push_back({folder + "../QI_DATA/MSK_CLASSI_B00.jp2", {0}, {}, {1, 2}});
  return rules;
}

}  // namespace

MaskRule cloud_mask_for(const std::string& path) {
  const GdalScope gdal;
  for (MaskRule& rule : possible_cloud_masks(path)) {
    VSIStatBufL status{};
    if (VSIStatL(
            readable_name(is_bare_url(rule.file) ? file_on_server(rule.file) : rule.file).c_str(),
            &status) == 0)
      return std::move(rule);
  }
  throw JobError(
      "{}: --mask clouds finds no quality band of Landsat or Sentinel-2 for it; give the file as "
      "--mask, with --mask-bits or --mask-classes",
      path);
}

}  // namespace halotile
