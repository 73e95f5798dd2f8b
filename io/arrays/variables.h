// Chooses one image in a file that holds several under names: netCDF, HDF or Zarr.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/arrays/array_source.h"
#include "io/gdal/gdal.h"
#include "io/metadata/description.h"

namespace halotile {

// Returns GDAL's names for the images in `source`, or none if it is a single image.
std::vector<std::string> variables_in(const std::string& source);

// Returns the name that opens `variable` of `source`. Without a variable, it returns the only image
// of a Zarr store, and any other source as it is. Messages call the file `path`.
std::string choose_variable(const std::string& source, const std::string& path,
                            const std::string& variable);

// Returns the array that `dataset`, opened as `source`, shows, if it is one of netCDF or Zarr. Adds
// a CRS that GDAL overlooks to the description.
std::optional<ArraySource> array_behind(const std::string& source, GDALDatasetH dataset,
                                        Description& description);

// Returns a global attribute of a netCDF file or Zarr store, or "".
std::string global_attribute(const std::string& source, const std::string& name);

std::string shell_quoted(const std::string& text);

}  // namespace halotile
