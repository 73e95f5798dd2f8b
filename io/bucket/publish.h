// The commit of an output that goes to a bucket.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace halotile {

// Removes the sidecars of any earlier object, and uploads the files beside `result` and then
// `result` itself. None of `inputs` is ever replaced or removed.
void publish(const std::filesystem::path& result, const std::string& output, bool overwrite,
             const std::vector<std::string>& inputs, const std::function<void()>& before_uploading);

}  // namespace halotile
