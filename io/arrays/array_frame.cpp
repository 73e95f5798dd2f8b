#include "io/arrays/array_frame.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "io/arrays/zarr_name.h"
#include "io/disk/names.h"
#include "io/formats/format.h"

namespace halotile {
namespace {

// GDAL has calls of its own for these, or they tell how the input was stored.
constexpr std::array kInterpreted = {"_FillValue",   "_Unsigned",         "units", "scale_factor",
                                     "add_offset",   "_ARRAY_DIMENSIONS", "_CRS",  "GeoTransform",
                                     "actual_range", "coordinates"};

template <typename Handle>
Handle made_or_thrown(Handle handle, const Target& target) {
  if (!handle)
    throw JobError("{}: cannot be written: {}", target.path.string(), CPLGetLastErrorMsg());
  return handle;
}

MdDimension add_dimension(const Container& made, const std::string& name, int64_t size,
                          const Target& target) {
  return made_or_thrown(
      own(GDALGroupCreateDimension(made.root.get(), name.c_str(), nullptr, nullptr, size, nullptr)),
      target);
}

// xarray needs this attribute, which GDAL writes only if every dimension has coordinates.
void name_dimensions(const MdArray& array, const std::vector<GDALDimensionH>& dimensions) {
  std::vector<std::string> names(dimensions.size());
  std::ranges::transform(dimensions, names.begin(), GDALDimensionGetName);
  const GUInt64 count = names.size();
  // An empty list can be given only as JSON.
  const MdType type =
      own(GDALExtendedDataTypeCreateStringEx(0, count > 0 ? GEDTST_NONE : GEDTST_JSON));
  const MdAttribute list = own(GDALMDArrayCreateAttribute(
      array.get(), "_ARRAY_DIMENSIONS", count > 0 ? 1 : 0, &count, type.get(), nullptr));
  if (!list) return;
  if (count > 0) {
    GDALAttributeWriteStringArray(list.get(), to_list(names).List());
  } else {
    GDALAttributeWriteString(list.get(), "[]");
  }
}

MdArray add_array(const Container& made, const std::string& name,
                  const std::vector<MdDimension>& dimensions, const MdType& type,
                  const Target& target, CreationOptions options = {}) {
  std::vector<GDALDimensionH> handles(dimensions.size());
  std::ranges::transform(dimensions, handles.begin(), &MdDimension::get);
  options.erase("FORMAT");
  MdArray array = made_or_thrown(
      own(GDALGroupCreateMDArray(made.root.get(), name.c_str(), handles.size(), handles.data(),
                                 type.get(), to_list(as_pairs(options)).List())),
      target);
  if (target.driver == kZarrDriver) name_dimensions(array, handles);
  return array;
}

void set_array_nodata(const MdArray& array, PixelValue nodata) {
  if (numeric_type_of(array) == GDT_Int64) {
    GDALMDArraySetNoDataValueAsInt64(array.get(), static_cast<std::int64_t>(nodata));
  } else if (numeric_type_of(array) == GDT_UInt64) {
    GDALMDArraySetNoDataValueAsUInt64(array.get(), static_cast<std::uint64_t>(nodata));
  } else {
    GDALMDArraySetNoDataValueAsDouble(array.get(), static_cast<double>(nodata));
  }
}

MdArray add_values_array(const Container& made, const std::string& name,
                         const std::vector<MdDimension>& dimensions, const Target& target) {
  const Encoding& encoding = target.blocks.encoding;
  const Size chunk = Size{kArrayChunk, kArrayChunk}.clipped(target.blocks.grid.area.size());
  CreationOptions options = *target.copy_options;
  std::vector<int64_t> block(dimensions.size() - 2, 1);
  block.insert(block.end(), {chunk.height, chunk.width});
  if (options.contains("COMPRESS"))
    options.emplace("BLOCKSIZE", fmt::format("{}", fmt::join(block, ",")));
  // Before GDAL 3.7, an array cannot have signed bytes.
  const bool widens = encoding.type == PixelType::int8 && gdal_type(encoding.type) == GDT_Byte;
  MdArray array =
      add_array(made, name, dimensions,
                own(GDALExtendedDataTypeCreate(widens ? GDT_Int16 : gdal_type(encoding.type))),
                target, options);
  if (encoding.nodata[0] && !encoding.untagged) set_array_nodata(array, *encoding.nodata[0]);
  const BandDescription& band = target.description.bands[0];
  if (band.scale.value_or(1) != 1 || band.offset.value_or(0) != 0) {
    GDALMDArraySetScale(array.get(), band.scale.value_or(1));
    GDALMDArraySetOffset(array.get(), band.offset.value_or(0));
  }
  if (!band.unit.empty()) GDALMDArraySetUnit(array.get(), band.unit.c_str());
  return array;
}

// `create` makes an attribute from its name, its number of dimensions, their sizes and its type.
template <typename Create>
void copy_attribute(const MdAttribute& from, const Create& create) {
  const char* name = GDALAttributeGetName(from.get());
  const MdType type = own(GDALAttributeGetDataType(from.get()));
  if (GDALExtendedDataTypeGetClass(type.get()) == GEDTC_COMPOUND) return;
  const GUInt64 count = GDALAttributeGetTotalElementsCount(from.get());
  const bool is_list = GDALAttributeGetDimensionCount(from.get()) > 0;
  const MdAttribute to = own(create(name, is_list ? 1 : 0, &count, type.get()));
  size_t size = 0;
  GByte* bytes = to && count > 0 ? GDALAttributeReadAsRaw(from.get(), &size) : nullptr;
  if (bytes == nullptr) return;
  GDALAttributeWriteRaw(to.get(), bytes, size);
  GDALAttributeFreeRawResult(from.get(), bytes, size);
}

void copy_attributes(const MdArray& from, const MdArray& to,
                     const std::function<bool(const std::string&)>& still_holds) {
  for (const MdAttribute& attribute : attributes_of(from)) {
    const std::string name = GDALAttributeGetName(attribute.get());
    if (std::ranges::count(kInterpreted, name) > 0 || !still_holds(name)) continue;
    copy_attribute(attribute, [&](auto... terms) {
      return GDALMDArrayCreateAttribute(to.get(), terms..., nullptr);
    });
  }
}

class FrameCopier {
 public:
  FrameCopier(const Container& made, const Target& target, int64_t first_row)
      : made_(made),
        target_(target),
        plan_(*target.array),
        from_(Container::open(plan_.source->container)),
        variable_(made_or_thrown(from_.array_at(plan_.source->array), target)),
        first_row_(first_row) {}

  MdArray copy() {
    for (const MdAttribute& attribute : attributes_of(from_.root)) {
      copy_attribute(attribute, [&](auto... terms) {
        return GDALGroupCreateAttribute(made_.root.get(), terms..., nullptr);
      });
    }
    const std::vector<MdDimension> dimensions = choose_dimensions();
    for (const MdDimension& dimension : dimensions_of(variable_)) {
      const MdArray coordinate = own(GDALDimensionGetIndexingVariable(dimension.get()));
      if (copy_coordinate(coordinate)) restore_standard_name(dimension, coordinate);
    }
    std::vector<std::string> coordinates = words_in(attribute_of(variable_, "coordinates"));
    std::erase_if(coordinates,
                  [&](const std::string& name) { return !copy_named(name, variable_); });
    const std::vector<std::string> mappings = words_in(attribute_of(variable_, "grid_mapping"));
    for (const std::string& name : mappings) copy_named(name.substr(0, name.find(':')), variable_);

    MdArray values =
        add_values_array(made_, GDALMDArrayGetName(variable_.get()), dimensions, target_);
    const bool is_same_type = numeric_type_of(values) == numeric_type_of(variable_);
    copy_attributes(variable_, values, [&](const std::string& name) {
      if (plan_.is_derived) return name == "grid_mapping";
      return name != "missing_value" && (is_same_type || !name.starts_with("valid_"));
    });
    if (!coordinates.empty())
      set_text(values, "coordinates", fmt::format("{}", fmt::join(coordinates, " ")));
    // GDAL's Zarr driver reads no grid mapping.
    if ((mappings.empty() || target_.driver == kZarrDriver) && target_.description.crs)
      GDALMDArraySetSpatialRef(values.get(), target_.description.crs.get());
    return values;
  }

 private:
  struct Run {
    GUInt64 first = 0;
    size_t count = 0;
  };

  // The indices that are kept along a dimension. A dimension without any is dropped.
  struct Axis {
    std::vector<Run> runs;
    MdDimension made;
  };

  const Axis& add_axis(const MdDimension& dimension, std::vector<Run> runs) {
    const std::string name = GDALDimensionGetName(dimension.get());
    if (axes_.contains(name)) return axes_.at(name);
    int64_t size = 0;
    for (const Run& run : runs) size += static_cast<int64_t>(run.count);
    return axes_[name] = {std::move(runs),
                          size > 0 ? add_dimension(made_, name, size, target_) : nullptr};
  }

  std::vector<MdDimension> choose_dimensions() {
    const std::vector<MdDimension> all = dimensions_of(variable_);
    const ArraySource& source = *plan_.source;
    int64_t bands = 1;
    for (const int64_t size : source.leading) bands *= size;
    const bool merges = target_.blocks.encoding.bands() !=
                        (source.bands.empty() ? bands : std::ssize(source.bands));
    for (size_t i = 0; i < source.leading.size(); ++i) {
      std::vector<Run> runs = {{0, static_cast<size_t>(source.leading[i])}};
      if (source.leading[i] > 1 && (merges || !source.bands.empty())) {
        runs.clear();
        for (const int band : merges ? std::vector<int>() : source.bands)
          runs.push_back({static_cast<GUInt64>(band - 1), 1});
      }
      add_axis(all[i], runs);
    }
    const Rect& part = plan_.part;
    add_axis(all.end()[-2], {{static_cast<GUInt64>(first_row_), static_cast<size_t>(part.height)}});
    add_axis(all.back(), {{static_cast<GUInt64>(part.x), static_cast<size_t>(part.width)}});
    std::vector<MdDimension> kept;
    for (const MdDimension& dimension : all) {
      if (const MdDimension& made = add_axis(dimension, {}).made) kept.push_back(made);
    }
    return kept;
  }

  // GDAL takes this attribute off a Zarr store's coordinates, and keeps only its meaning.
  void restore_standard_name(const MdDimension& dimension, const MdArray& from) const {
    if (!is_store(plan_.source->container) || attribute_of(from, "standard_name")) return;
    const MdArray& coordinate = copied_.at(GDALMDArrayGetName(from.get()));
    const std::string type = GDALDimensionGetType(dimension.get());
    const bool in_degrees = std::string_view(GDALMDArrayGetUnit(from.get())).starts_with("degree");
    if (type == GDAL_DIM_TYPE_HORIZONTAL_X)
      set_text(coordinate, "standard_name", in_degrees ? "longitude" : "projection_x_coordinate");
    if (type == GDAL_DIM_TYPE_HORIZONTAL_Y)
      set_text(coordinate, "standard_name", in_degrees ? "latitude" : "projection_y_coordinate");
    if (type == GDAL_DIM_TYPE_TEMPORAL) set_text(coordinate, "standard_name", "time");
  }

  bool copy_named(const std::string& name, const MdArray& user) {
    return copy_coordinate(from_.array_named(name, user));
  }

  // Returns whether the output has the array.
  bool copy_coordinate(const MdArray& from) {
    if (!from) return false;
    const std::string name = GDALMDArrayGetName(from.get());
    if (copied_.contains(name)) return true;
    const MdType type = own(GDALMDArrayGetDataType(from.get()));
    std::vector<const Axis*> axes;
    std::vector<MdDimension> dimensions;
    for (const MdDimension& dimension : dimensions_of(from)) {
      axes.push_back(&add_axis(dimension, {{0, GDALDimensionGetSize(dimension.get())}}));
      if (!dimensions.emplace_back(axes.back()->made)) return false;
    }
    const bool needs_length =
        target_.driver == kZarrDriver && GDALExtendedDataTypeGetClass(type.get()) == GEDTC_STRING;
    const MdArray to = copied_[name] = add_array(
        made_, name, dimensions,
        needs_length ? own(GDALExtendedDataTypeCreateString(longest_text_in(from))) : type,
        target_);
    if (const void* nodata = GDALMDArrayGetRawNoDataValue(from.get()))
      GDALMDArraySetRawNoDataValue(to.get(), nodata);
    if (const char* unit = GDALMDArrayGetUnit(from.get()); *unit != '\0')
      GDALMDArraySetUnit(to.get(), unit);
    int present = 0;
    if (const double scale = GDALMDArrayGetScale(from.get(), &present); present != 0)
      GDALMDArraySetScale(to.get(), scale);
    if (const double offset = GDALMDArrayGetOffset(from.get(), &present); present != 0)
      GDALMDArraySetOffset(to.get(), offset);
    copy_attributes(from, to, [](const std::string& /*name*/) { return true; });
    Slab slab{from, to, type, axes};
    copy_values(slab);
    for (const std::string& bounds : words_in(attribute_of(from, "bounds")))
      copy_named(bounds, from);
    return true;
  }

  struct Slab {
    MdArray from;
    MdArray to;
    MdType type;
    std::vector<const Axis*> axes;
    // These three grow by an entry for each axis that is settled.
    std::vector<GUInt64> read_at;
    std::vector<GUInt64> write_at;
    std::vector<size_t> counts;
  };

  // Copies the kept indices, some hundred at a time along each axis but the last.
  static void copy_values(Slab& slab) {
    const size_t axis = slab.counts.size();
    if (axis == slab.axes.size()) return transfer(slab);
    const size_t step =
        axis + 1 == slab.axes.size() ? SIZE_MAX : (axis + 2 == slab.axes.size() ? 128 : 1);
    GUInt64 written = 0;
    for (const Run& run : slab.axes[axis]->runs) {
      for (size_t done = 0, count = 0; done < run.count; done += count, written += count) {
        count = std::min(step, run.count - done);
        slab.read_at.push_back(run.first + done);
        slab.write_at.push_back(written);
        slab.counts.push_back(count);
        copy_values(slab);
        slab.read_at.pop_back();
        slab.write_at.pop_back();
        slab.counts.pop_back();
      }
    }
  }

  static void transfer(const Slab& slab) {
    size_t count = 1;
    for (const size_t side : slab.counts) count *= side;
    const size_t bytes = count * GDALExtendedDataTypeGetSize(slab.type.get());
    std::vector<char*> buffer(bytes / sizeof(char*) + 1);  // Strings come as pointers.
    void* values = static_cast<void*>(buffer.data());
    if (GDALMDArrayRead(slab.from.get(), slab.read_at.data(), slab.counts.data(), nullptr, nullptr,
                        slab.type.get(), values, nullptr, 0) != FALSE) {
      GDALMDArrayWrite(slab.to.get(), slab.write_at.data(), slab.counts.data(), nullptr, nullptr,
                       slab.type.get(), values, nullptr, 0);
    }
    if (GDALExtendedDataTypeGetClass(slab.type.get()) == GEDTC_STRING)
      std::ranges::for_each(buffer, VSIFree);
  }

  const Container& made_;
  const Target& target_;
  const ArrayPlan& plan_;
  Container from_;
  MdArray variable_;
  int64_t first_row_;
  std::map<std::string, Axis> axes_;
  std::map<std::string, MdArray> copied_;
};

// Adds a dimension, and if it has a `step`, its coordinates.
MdDimension add_regular_axis(const Container& made, const std::string& name, int64_t size,
                             double first, double step, const Target& target) {
  MdDimension dimension = add_dimension(made, name, size, target);
  if (step == 0) return dimension;
  const MdType type = own(GDALExtendedDataTypeCreate(GDT_Float64));
  const MdArray array = add_array(made, name, {dimension}, type, target);
  std::vector<double> values(size);
  for (int64_t i = 0; i < size; ++i) values[i] = first + step * static_cast<double>(i);
  const GUInt64 start = 0;
  const size_t count = values.size();
  GDALMDArrayWrite(array.get(), &start, &count, nullptr, nullptr, type.get(), values.data(),
                   nullptr, 0);
  return dimension;
}

}  // namespace

MdArray inherit_frame(const Container& made, const Target& target, int64_t first_row) {
  return FrameCopier(made, target, first_row).copy();
}

MdArray make_frame(const Container& made, const Target& target) {
  const Description& description = target.description;
  const Size size = target.blocks.grid.area.size();
  const std::array<double, 6> to_map = description.geotransform.value_or(std::array<double, 6>{});
  std::vector<MdDimension> dimensions;
  if (const int bands = target.blocks.encoding.bands(); bands > 1)
    dimensions.push_back(add_regular_axis(made, "band", bands, 1, 1, target));
  dimensions.push_back(
      add_regular_axis(made, "y", size.height, to_map[3] + to_map[5] / 2, to_map[5], target));
  dimensions.push_back(
      add_regular_axis(made, "x", size.width, to_map[0] + to_map[1] / 2, to_map[1], target));
  MdArray values = add_values_array(made, "data", dimensions, target);
  if (description.crs) GDALMDArraySetSpatialRef(values.get(), description.crs.get());
  for (const auto& [key, value] : description.items()) {
    if (key != kJobRecordItem && std::ranges::count(kInterpreted, key) == 0)
      set_text(values, key, value);
  }
  for (size_t i = 0; i < description.bands.size(); ++i) {
    const std::string& name = description.bands[i].name;
    if (!name.empty()) set_text(values, fmt::format("band_{}_name", i + 1), name);
  }
  return values;
}

}  // namespace halotile
