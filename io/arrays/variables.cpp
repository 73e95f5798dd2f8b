#include "io/arrays/variables.h"

#include <fmt/ranges.h>
#include <ogr_srs_api.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "io/arrays/multidim.h"
#include "io/arrays/zarr_name.h"
#include "io/disk/names.h"
#include "io/formats/format.h"

namespace halotile {
namespace {

struct Variable {
  std::string label;  // Its path in the file, without a leading slash.
  std::string name;
};

std::string without_root(const std::string& path) {
  return path.substr(std::min(path.find_first_not_of('/'), path.size()));
}

// Leaves out the arrays that only locate others.
std::vector<Variable> variables_of_store(const std::string& store) {
  const std::vector<MdArray> arrays = Container::open(store).all_arrays();
  std::set<std::string> auxiliary;
  for (const MdArray& array : arrays) {
    for (const char* key : {"coordinates", "bounds"})
      std::ranges::copy(words_in(attribute_of(array, key)),
                        std::inserter(auxiliary, auxiliary.end()));
  }
  std::vector<Variable> variables;
  for (const MdArray& array : arrays) {
    if (GDALMDArrayGetDimensionCount(array.get()) < 2 ||
        auxiliary.contains(GDALMDArrayGetName(array.get()))) {
      continue;
    }
    const std::string path = GDALMDArrayGetFullName(array.get());
    variables.push_back({without_root(path), ZarrName{store, path}.spelled()});
  }
  return variables;
}

std::vector<Variable> variables_of_dataset(GDALDatasetH dataset) {
  CSLConstList lines = GDALGetMetadata(dataset, "SUBDATASETS");
  std::vector<Variable> variables;
  for (int number = 1;; ++number) {
    const auto item = [&](const char* kind) {
      return CSLFetchNameValueDef(lines, fmt::format("SUBDATASET_{}_{}", number, kind).c_str(), "");
    };
    const std::string name = item("NAME");
    if (name.empty()) return variables;
    const size_t after_file = name.find("\":");
    std::string label = after_file == name.npos ? name : without_root(name.substr(after_file + 2));
    std::erase(label, '"');
    // HDF4 numbers its arrays, and describes one as "[180x360] sst (32-bit floating-point)".
    const std::string text = item("DESC");
    if (const size_t begin = text.find("] "), end = text.rfind(" (");
        name.starts_with("HDF4_SDS") && begin < end) {
      label = text.substr(begin + 2, end - begin - 2);
    }
    variables.push_back({label, name});
  }
}

std::string labels_of(const std::vector<Variable>& variables) {
  std::string labels;
  for (const Variable& variable : variables) labels += "\n  " + shell_quoted(variable.label);
  return labels;
}

void add_grid_mapping(const Container& container, const MdArray& array, Description& description) {
  const std::vector<std::string> names = words_in(attribute_of(array, "grid_mapping"));
  const MdArray mapping = names.empty() ? nullptr : container.array_named(names[0], array);
  if (description.crs || !mapping) return;
  const std::string wkt = text_in(attribute_of(mapping, "crs_wkt"));
  OGRSpatialReferenceH crs = wkt.empty() ? nullptr : OSRNewSpatialReference(wkt.c_str());
  if (crs == nullptr) return;
  OSRSetAxisMappingStrategy(crs, OAMS_TRADITIONAL_GIS_ORDER);
  description.crs = {crs, OSRRelease};
}

MissingValues missing_values_of(const MdArray& array, PixelType type,
                                const std::optional<PixelValue>& nodata) {
  int has_scale = 0;
  int has_offset = 0;
  GDALMDArrayGetScale(array.get(), &has_scale);
  GDALMDArrayGetOffset(array.get(), &has_offset);
  const bool is_packed = has_scale != 0 || has_offset != 0;
  const auto numbers = [&](const char* name, bool is_limit) {
    const MdAttribute attribute = attribute_of(array, name);
    std::vector<double> values = numbers_in(attribute);
    if (values.empty()) return values;
    const GDALDataType own_type = GDALExtendedDataTypeGetNumericDataType(
        own(GDALAttributeGetDataType(attribute.get())).get());
    // Some files give the limits of packed integers in the unpacked unit.
    if (is_limit && is_packed && !is_float(type) && GDALDataTypeIsFloating(own_type) != 0)
      values.clear();
    // Classic netCDF stores unsigned values in a signed type.
    if (text_in(attribute_of(array, "_Unsigned")) == "true" && nearest_value(type, -1) == 0) {
      for (double& value : values) value += value < 0 ? std::exp2(8 * size_of(type)) : 0;
    }
    return values;
  };
  MissingValues missing;
  for (const double mark : numbers("missing_value", false)) {
    const std::optional<PixelValue> stored = as_stored(type, mark);
    if (stored && !std::isnan(mark) && (!nodata || stored != as_stored(type, *nodata)))
      missing.marks.push_back(*stored);
  }
  std::vector<double> range = numbers("valid_range", true);
  if (range.size() != 2) range = {-INFINITY, INFINITY};
  for (const double least : numbers("valid_min", true)) range[0] = least;
  for (const double most : numbers("valid_max", true)) range[1] = most;
  if (range[0] < range[1]) std::tie(missing.least, missing.most) = std::pair(range[0], range[1]);
  return missing;
}

}  // namespace

std::string shell_quoted(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::vector<std::string> variables_in(const std::string& source) {
  const GdalScope gdal;
  std::vector<Variable> variables;
  if (is_store(source)) {
    variables = variables_of_store(source);
  } else if (const Dataset dataset = open_dataset(source); GDALGetRasterCount(dataset.get()) == 0) {
    variables = variables_of_dataset(dataset.get());
  }
  std::vector<std::string> names(variables.size());
  std::ranges::transform(variables, names.begin(), &Variable::name);
  return names;
}

std::string choose_variable(const std::string& source, const std::string& path,
                            const std::string& variable) {
  const GdalScope gdal;
  const std::string wanted = without_root(variable);
  std::vector<Variable> all;
  if (is_store(source)) {
    all = variables_of_store(source);
    if (all.empty()) throw JobError("{}: it holds no image", path);
    if (variable.empty() && all.size() == 1) return all[0].name;
    if (variable.empty()) {
      throw JobError("{}: it holds {} images; choose one with --variable:{}", path, all.size(),
                     labels_of(all));
    }
  } else if (variable.empty()) {
    return source;
  } else {
    const Dataset dataset = open_dataset(source);
    const std::string driver = driver_of(dataset.get());
    const char* spelling = format_of(driver).reading.variable_spelling;
    if (GDALGetRasterCount(dataset.get()) == 0) {
      all = variables_of_dataset(dataset.get());
    } else if (spelling == nullptr) {
      throw UsageError("--variable {}: {} is one image in {}, and has no variables", variable, path,
                       driver);
    } else if (std::string name = fmt::format(fmt::runtime(spelling), source, wanted);
               try_to_open(name)) {
      return name;  // GDAL does not list a file's only image.
    }
  }

  std::vector<Variable> found;
  for (const Variable& one : all) {
    if (one.label == wanted) return one.name;
    if (one.label.ends_with('/' + wanted) || one.label.ends_with(':' + wanted))
      found.push_back(one);
  }
  if (found.size() == 1) return found[0].name;
  if (!found.empty())
    throw UsageError("--variable {}: {} has several; give one of:{}", variable, path,
                     labels_of(found));
  throw JobError("{}: it has no image named {}{}{}", path, variable,
                 all.empty() ? "" : "; it has:", labels_of(all));
}

std::optional<ArraySource> array_behind(const std::string& source, GDALDatasetH dataset,
                                        Description& description) {
  GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
  ArraySource found{.image = source, .nodata = nodata_of(band)};
  const std::string variable = item_of(band, "NETCDF_VARNAME");
  const std::vector<std::string> files = files_of(dataset);
  if (const std::optional<ZarrName> zarr = ZarrName::parse(source)) {
    found.container = zarr->store;
    found.array = zarr->array;
  } else if (format_of(driver_of(dataset)).holds.arrays && !variable.empty() && !files.empty()) {
    found.container = files[0];
    found.array =
        '/' + (source.ends_with(variable) ? without_root(source.substr(source.rfind(':') + 1))
                                          : variable);
  } else {
    return std::nullopt;
  }

  const Container container = Container::open(found.container);
  MdArray array = container.array_at(found.array);
  for (const MdArray& other : array ? std::vector<MdArray>() : container.all_arrays()) {
    if (GDALMDArrayGetName(other.get()) == variable) array = other;
  }
  if (!array) return std::nullopt;
  found.array = GDALMDArrayGetFullName(array.get());
  for (const MdDimension& dimension : dimensions_of(array))
    found.leading.push_back(static_cast<int64_t>(GDALDimensionGetSize(dimension.get())));
  const Size size = size_of_dataset(dataset);
  if (found.leading.size() < 2 || found.leading.back() != size.width ||
      found.leading.end()[-2] != size.height) {
    return std::nullopt;
  }
  found.leading.resize(found.leading.size() - 2);
  std::ranges::copy(block_of(array), std::back_inserter(found.block));
  add_grid_mapping(container, array, description);
  if (const std::optional<PixelType> type = type_of(band)) {
    found.missing = missing_values_of(array, *type, found.nodata);
    if (!found.nodata) found.nodata = found.missing.representative(*type);
  }
  return found;
}

std::string global_attribute(const std::string& source, const std::string& name) {
  const GdalScope gdal;
  const Container container = Container::open(source);
  return text_in(own(GDALGroupGetAttribute(container.root.get(), name.c_str())));
}

}  // namespace halotile
