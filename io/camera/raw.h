// Develops a camera's RAW file through LibRaw: upright, with the camera's white balance, as 16-bit
// sRGB.
#pragma once

#include <string>

#include "io/camera/camera_image.h"

namespace halotile {

// Decides by the file's contents, given whether its extension is that of a RAW file.
bool is_raw(const std::string& source, bool has_extension);

CameraImage open_raw(const std::string& source, const std::string& name);

}  // namespace halotile
