// What concerns GDAL across the whole process.
#pragma once

#include <cstddef>
#include <string>

namespace halotile {

std::string gdal_version();

// Caps GDAL's block cache. It is global, so only a program that owns the process may call this.
void set_gdal_cache(std::size_t bytes);

}  // namespace halotile
