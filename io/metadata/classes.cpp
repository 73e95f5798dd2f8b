#include "io/metadata/classes.h"

#include <ogr_api.h>

#include <algorithm>
#include <map>

#include "core/grid.h"
#include "io/disk/anywhere.h"
#include "io/gdal/gdal.h"

namespace halotile {
namespace {

using Table = std::shared_ptr<void>;

// ArcGIS keeps the table in a dBASE file beside the image, which GDAL reads only from version 3.11.
Table table_beside(const std::string& image) {
  const std::string path = image + ".vat.dbf";
  if (!exists_anywhere(path)) return nullptr;
  const Dataset file(GDALOpenEx(path.c_str(), GDAL_OF_VECTOR, nullptr, nullptr, nullptr));
  OGRLayerH layer = file ? GDALDatasetGetLayer(file.get(), 0) : nullptr;
  if (layer == nullptr) return nullptr;
  Table table(GDALCreateRasterAttributeTable(), GDALDestroyRasterAttributeTable);
  OGRFeatureDefnH fields = OGR_L_GetLayerDefn(layer);
  for (int i = 0; i < OGR_FD_GetFieldCount(fields); ++i) {
    OGRFieldDefnH field = OGR_FD_GetFieldDefn(fields, i);
    const char* name = OGR_Fld_GetNameRef(field);
    const OGRFieldType type = OGR_Fld_GetType(field);
    const GDALRATFieldType number = type == OFTInteger ? GFT_Integer : GFT_Real;
    const GDALRATFieldUsage other = EQUAL(name, "Count") ? GFU_PixelCount : GFU_Generic;
    GDALRATCreateColumn(table.get(), name,
                        type == OFTString || type == OFTDate ? GFT_String : number,
                        EQUAL(name, "Value") ? GFU_MinMax : other);
  }
  for (int row = 0; OGRFeatureH feature = OGR_L_GetNextFeature(layer); ++row) {
    for (int i = 0; i < OGR_FD_GetFieldCount(fields); ++i)
      GDALRATSetValueAsString(table.get(), row, i, OGR_F_GetFieldAsString(feature, i));
    OGR_F_Destroy(feature);
  }
  return table;
}

bool has_text_column(GDALRasterAttributeTableH table) {
  for (int column = 0; table != nullptr && column < GDALRATGetColumnCount(table); ++column) {
    if (GDALRATGetTypeOfCol(table, column) == GFT_String) return true;
  }
  return false;
}

// A table without text still lists classes if it has a column for their values.
bool lists_classes(GDALRasterAttributeTableH table) {
  return has_text_column(table) ||
         (table != nullptr && GDALRATGetColOfUsage(table, GFU_MinMax) >= 0 &&
          GDALRATGetColOfUsage(table, GFU_PixelCount) < 0) ||
         (table != nullptr && GDALRATGetColOfUsage(table, GFU_Red) >= 0);
}

std::map<std::int64_t, double> count_values(GDALRasterBandH band, Size size) {
  std::map<std::int64_t, double> counts;
  const Grid blocks{Rect::of(size), block_of(band)};
  std::vector<std::int64_t> values;
  blocks.for_each(blocks.area, [&](int64_t /*index*/, const Rect& rect) {
    values.resize(rect.area());
    if (GDALRasterIO(band, GF_Read, rect.x, rect.y, rect.width, rect.height, values.data(),
                     rect.width, rect.height, GDT_Int64, 0, 0) != CE_None) {
      return;
    }
    for (auto run = values.begin(); run != values.end();) {
      const auto end =
          std::find_if(run, values.end(), [&](int64_t value) { return value != *run; });
      counts[*run] += static_cast<double>(end - run);
      run = end;
    }
  });
  return counts;
}

}  // namespace

std::shared_ptr<const Classes> Classes::of(GDALRasterBandH band) {
  const std::optional<PixelType> type = type_of(band);
  if (!type || is_float(*type)) return nullptr;
  const GdalScope gdal;
  auto classes = std::make_shared<Classes>();
  classes->names_ = to_strings(GDALGetRasterCategoryNames(band));
  GDALDatasetH dataset = GDALGetBandDataset(band);
  if (GDALRasterAttributeTableH table = GDALGetDefaultRAT(band)) {
    // GDAL clones no table of over a million cells.
    if (GDALRasterAttributeTableH clone = GDALRATClone(table))
      classes->table_ = {clone, GDALDestroyRasterAttributeTable};
  } else if (dataset != nullptr && GDALGetRasterCount(dataset) == 1) {
    classes->table_ = table_beside(GDALGetDescription(dataset));
  }
  if (classes->names_.empty() && !lists_classes(classes->table_.get())) return nullptr;
  if (GDALColorTableH palette = GDALGetRasterColorTable(band))
    classes->palette_ = {GDALCloneColorTable(palette), GDALDestroyColorTable};
  return classes;
}

void Classes::write(GDALRasterBandH band) const {
  if (!names_.empty()) GDALSetRasterCategoryNames(band, to_list(names_).List());
  if (table_) GDALSetDefaultRAT(band, table_.get());
  if (palette_ && GDALGetRasterColorInterpretation(band) == GCI_PaletteIndex)
    GDALSetRasterColorTable(band, palette_.get());
}

void Classes::recount(const std::string& path, const std::string& label) {
  const GdalScope gdal;
  Dataset dataset = open_dataset(path);
  for (int number = 1; number <= GDALGetRasterCount(dataset.get()); ++number) {
    GDALRasterBandH band = GDALGetRasterBand(dataset.get(), number);
    GDALRasterAttributeTableH stored = GDALGetDefaultRAT(band);
    const int column = stored != nullptr ? GDALRATGetColOfUsage(stored, GFU_PixelCount) : -1;
    if (column < 0) continue;
    const Table table(GDALRATClone(stored), GDALDestroyRasterAttributeTable);
    std::vector<double> counts(GDALRATGetRowCount(stored));
    double first = 0;
    double step = 0;
    const bool has_values = GDALRATGetLinearBinning(stored, &first, &step) != 0 ||
                            GDALRATGetColOfUsage(stored, GFU_MinMax) >= 0 ||
                            GDALRATGetColOfUsage(stored, GFU_Min) >= 0;
    for (const auto& [value, count] : count_values(band, size_of_dataset(dataset.get()))) {
      const int64_t row =
          has_values ? GDALRATGetRowOfValue(stored, static_cast<double>(value)) : value;
      if (row >= 0 && row < std::ssize(counts)) counts[row] += count;
    }
    for (int row = 0; row < std::ssize(counts); ++row)
      GDALRATSetValueAsDouble(table.get(), row, column, counts[row]);
    GDALSetDefaultRAT(band, table.get());
  }
  dataset.reset();
  gdal.check(label + ": cannot be written");
}

}  // namespace halotile
