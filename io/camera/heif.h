// Decodes the primary picture of a HEIC or AVIF file through libheif, upright.
#pragma once

#include <string>

#include "io/camera/camera_image.h"

namespace halotile {

// Decides by the file's contents alone.
bool is_heif(const std::string& source, bool has_extension);

CameraImage open_heif(const std::string& source, const std::string& name);

}  // namespace halotile
