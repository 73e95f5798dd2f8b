// Owning types for GDAL's multidimensional API, through which halotile sees the dimensions,
// coordinates and attributes of netCDF and Zarr. Every call needs a GdalScope.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/gdal/gdal.h"

namespace halotile {

using MdGroup = std::shared_ptr<GDALGroupHS>;
using MdArray = std::shared_ptr<GDALMDArrayHS>;
using MdDimension = std::shared_ptr<GDALDimensionHS>;
using MdAttribute = std::shared_ptr<GDALAttributeHS>;
using MdType = std::shared_ptr<GDALExtendedDataTypeHS>;

// Each of these takes over a handle, which may be null.
MdGroup own(GDALGroupH group);
MdArray own(GDALMDArrayH array);
MdDimension own(GDALDimensionH dimension);
MdAttribute own(GDALAttributeH attribute);
MdType own(GDALExtendedDataTypeH type);

// A netCDF file or a Zarr store. It is written out when it and all its arrays are released.
struct Container {
  explicit Container(GDALDatasetH opened);

  // Throws a JobError if it cannot be opened.
  static Container open(const std::string& name, bool for_update = false);

  // Finds an array by its path, such as /ocean/sst. Returns null if there is none.
  MdArray array_at(const std::string& path) const;
  // Finds the array that an attribute of `user` names, in its group or a nearby one.
  MdArray array_named(const std::string& name, const MdArray& user) const;
  std::vector<MdArray> all_arrays() const;

  Dataset dataset;
  MdGroup root;
};

std::vector<MdDimension> dimensions_of(const MdArray& array);
std::vector<GUInt64> block_of(const MdArray& array);  // Zeros, if it is not stored in chunks.
GDALDataType numeric_type_of(const MdArray& array);
size_t longest_text_in(const MdArray& array);  // In bytes, and at least 1.

std::vector<MdAttribute> attributes_of(const MdArray& array);
std::vector<MdAttribute> attributes_of(const MdGroup& group);
MdAttribute attribute_of(const MdArray& array, const std::string& name);
std::vector<double> numbers_in(const MdAttribute& attribute);  // None, if it is null or text.
std::string text_in(const MdAttribute& attribute);
std::vector<std::string> words_in(const MdAttribute& attribute);

void set_text(const MdGroup& group, const std::string& name, const std::string& text);
void set_text(const MdArray& array, const std::string& name, const std::string& text);

}  // namespace halotile
