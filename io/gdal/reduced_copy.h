// Makes a small copy of an image from the overviews in its file.
#pragma once

#include <functional>

#include "io/read/input.h"

namespace halotile {

// Calls `use` with `region` of the image reduced to `size`. Returns false without calling it if no
// suitable overview has at most `most_pixels` there, if a mask file is given, or if the copy cannot
// be made.
bool with_reduced_copy(const std::string& path, const InputOptions& options, const Rect& region,
                       Size size, int64_t most_pixels,
                       const std::function<void(const Input&)>& use);

}  // namespace halotile
