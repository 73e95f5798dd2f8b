// Opens a VRT that exists only as text.
#pragma once

#include <string>

#include "io/read/input.h"

namespace halotile {

std::string for_xml(const std::string& text);

// The input's readers keep the VRT in memory. It is not among the input's files.
Input open_vrt_text(const std::string& xml, const InputOptions& options);

}  // namespace halotile
