#include "io/read/location.h"

#include <cerrno>
#include <cstring>

#include "core/error.h"
#include "io/disk/names.h"
#include "io/formats/format.h"
#include "io/gdal/remote.h"

namespace halotile {
namespace {

void reach_object(const std::string& name, Input& input) {
  if (input.versions[0].stamp.bytes < 0) {
    const ObjectAnswer answer = input.buckets->catalog.refresh(bucket_path(name));
    if (answer.info) throw PathError(EISDIR, "{}: cannot be opened: it is a folder", name);
    throw PathError(ENOENT, "{}: cannot be opened: {}", name, answer.why_none);
  }
  const Format* format = format_with_extension(std::filesystem::path(name).extension());
  if (format != nullptr && format->reading.needs_real_file) {
    input.download = std::make_shared<Download>(name);
    input.source = input.download->path();
  }
}

}  // namespace

// GDAL would read a bare URL entirely into memory, unless it names a map service. halotile reads
// such a file in parts as needed, or downloads it first if the server cannot serve parts.
Input located(const std::string& name) {
  Input input{.path = shown_name(name), .source = readable_name(name)};
  const bool is_file = is_bare_url(name) && strcasestr(name.c_str(), "service=w") == nullptr;
  input.versions = {is_bare_url(name) && !is_file ? FileVersion{{input.path}}
                                                  : FileVersion::of(name)};
  if (is_in_bucket(name)) {
    reach_object(name, input);
  } else if (is_file && input.versions[0].serves_parts) {
    input.source = file_on_server(name);
  } else if (is_file) {
    input.download = std::make_shared<Download>(name);
    input.source = input.download->path();
  }
  return input;
}

}  // namespace halotile
