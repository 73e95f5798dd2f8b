#include "io/arrays/multidim.h"

#include <cstring>
#include <filesystem>
#include <span>
#include <sstream>

#include "core/error.h"
#include "io/disk/names.h"

namespace halotile {
namespace {

template <typename Handle>
std::shared_ptr<Handle> share(Handle* handle, void (*release)(Handle*)) {
  return handle != nullptr ? std::shared_ptr<Handle>(handle, release) : nullptr;
}

template <typename Handle>
std::vector<std::shared_ptr<Handle>> own_all(Handle** list, size_t count) {
  std::vector<std::shared_ptr<Handle>> all;
  for (Handle* handle : std::span(list, count)) all.push_back(own(handle));
  VSIFree(static_cast<void*>(list));
  return all;
}

// Without this option, GDAL hides scalars and the attributes that it interprets.
CPLStringList show_all() { return to_list({"SHOW_ALL=YES"}); }

void collect_arrays(const MdGroup& group, std::vector<MdArray>& arrays) {
  const CPLStringList names(GDALGroupGetMDArrayNames(group.get(), show_all().List()));
  for (const std::string& name : to_strings(names.List())) {
    if (MdArray array = own(GDALGroupOpenMDArray(group.get(), name.c_str(), nullptr)))
      arrays.push_back(std::move(array));
  }
  const CPLStringList groups(GDALGroupGetGroupNames(group.get(), nullptr));
  for (const std::string& name : to_strings(groups.List())) {
    if (const MdGroup inner = own(GDALGroupOpenGroup(group.get(), name.c_str(), nullptr)))
      collect_arrays(inner, arrays);
  }
}

MdType text_type() { return own(GDALExtendedDataTypeCreateString(0)); }

}  // namespace

MdGroup own(GDALGroupH group) { return share(group, GDALGroupRelease); }
MdArray own(GDALMDArrayH array) { return share(array, GDALMDArrayRelease); }
MdDimension own(GDALDimensionH dimension) { return share(dimension, GDALDimensionRelease); }
MdAttribute own(GDALAttributeH attribute) { return share(attribute, GDALAttributeRelease); }
MdType own(GDALExtendedDataTypeH type) { return share(type, GDALExtendedDataTypeRelease); }

Container::Container(GDALDatasetH opened)
    : dataset(opened), root(opened != nullptr ? own(GDALDatasetGetRootGroup(opened)) : nullptr) {}

Container Container::open(const std::string& name, bool for_update) {
  const GdalScope gdal;
  const unsigned flags =
      GDAL_OF_MULTIDIM_RASTER | GDAL_OF_VERBOSE_ERROR | (for_update ? GDAL_OF_UPDATE : 0);
  Container container(GDALOpenEx(readable_name(name).c_str(), flags, nullptr, nullptr, nullptr));
  if (!container.root) throw JobError("{}: cannot be opened: {}", name, gdal.reason());
  return container;
}

MdArray Container::array_at(const std::string& path) const {
  const GdalScope absent;
  return own(GDALGroupOpenMDArrayFromFullname(root.get(), path.c_str(), nullptr));
}

MdArray Container::array_named(const std::string& name, const MdArray& user) const {
  const GdalScope absent;
  const std::filesystem::path path = GDALMDArrayGetFullName(user.get());
  return own(
      GDALGroupResolveMDArray(root.get(), name.c_str(), path.parent_path().c_str(), nullptr));
}

std::vector<MdArray> Container::all_arrays() const {
  const GdalScope unreadable;  // GDAL does not know every type that an array may have.
  std::vector<MdArray> arrays;
  collect_arrays(root, arrays);
  return arrays;
}

std::vector<MdDimension> dimensions_of(const MdArray& array) {
  size_t count = 0;
  GDALDimensionH* list = GDALMDArrayGetDimensions(array.get(), &count);
  return own_all(list, count);
}

std::vector<GUInt64> block_of(const MdArray& array) {
  size_t count = 0;
  const std::unique_ptr<GUInt64, decltype(&VSIFree)> sides(
      GDALMDArrayGetBlockSize(array.get(), &count), VSIFree);
  return {sides.get(), sides.get() + count};
}

GDALDataType numeric_type_of(const MdArray& array) {
  return GDALExtendedDataTypeGetNumericDataType(own(GDALMDArrayGetDataType(array.get())).get());
}

size_t longest_text_in(const MdArray& array) {
  std::vector<size_t> counts;
  for (const MdDimension& dimension : dimensions_of(array))
    counts.push_back(GDALDimensionGetSize(dimension.get()));
  const std::vector<GUInt64> start(counts.size());
  std::vector<char*> texts(GDALMDArrayGetTotalElementsCount(array.get()));
  GDALMDArrayRead(array.get(), start.data(), counts.data(), nullptr, nullptr, text_type().get(),
                  static_cast<void*>(texts.data()), nullptr, 0);
  size_t longest = 1;
  for (char* text : texts) {
    if (text != nullptr) longest = std::max(longest, std::strlen(text));
    VSIFree(text);
  }
  return longest;
}

std::vector<MdAttribute> attributes_of(const MdArray& array) {
  size_t count = 0;
  GDALAttributeH* list = GDALMDArrayGetAttributes(array.get(), &count, show_all().List());
  return own_all(list, count);
}

std::vector<MdAttribute> attributes_of(const MdGroup& group) {
  size_t count = 0;
  GDALAttributeH* list = GDALGroupGetAttributes(group.get(), &count, nullptr);
  return own_all(list, count);
}

MdAttribute attribute_of(const MdArray& array, const std::string& name) {
  return own(GDALMDArrayGetAttribute(array.get(), name.c_str()));
}

std::vector<double> numbers_in(const MdAttribute& attribute) {
  if (!attribute || GDALExtendedDataTypeGetClass(
                        own(GDALAttributeGetDataType(attribute.get())).get()) != GEDTC_NUMERIC) {
    return {};
  }
  size_t count = 0;
  const std::unique_ptr<double, decltype(&VSIFree)> numbers(
      GDALAttributeReadAsDoubleArray(attribute.get(), &count), VSIFree);
  return {numbers.get(), numbers.get() + count};
}

std::string text_in(const MdAttribute& attribute) {
  const char* text = attribute ? GDALAttributeReadAsString(attribute.get()) : nullptr;
  return text != nullptr ? text : "";
}

std::vector<std::string> words_in(const MdAttribute& attribute) {
  std::istringstream text(text_in(attribute));
  std::vector<std::string> words;
  for (std::string word; text >> word;) words.push_back(word);
  return words;
}

void set_text(const MdGroup& group, const std::string& name, const std::string& text) {
  MdAttribute attribute = own(GDALGroupGetAttribute(group.get(), name.c_str()));
  if (!attribute) {
    attribute = own(GDALGroupCreateAttribute(group.get(), name.c_str(), 0, nullptr,
                                             text_type().get(), nullptr));
  }
  if (attribute) GDALAttributeWriteString(attribute.get(), text.c_str());
}

void set_text(const MdArray& array, const std::string& name, const std::string& text) {
  MdAttribute attribute = attribute_of(array, name);
  if (!attribute) {
    attribute = own(GDALMDArrayCreateAttribute(array.get(), name.c_str(), 0, nullptr,
                                               text_type().get(), nullptr));
  }
  if (attribute) GDALAttributeWriteString(attribute.get(), text.c_str());
}

}  // namespace halotile
