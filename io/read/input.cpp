#include "io/read/input.h"

#include <tbb/parallel_for.h>

#include <set>

#include "core/error.h"
#include "core/host_buffer.h"
#include "io/arrays/variables.h"
#include "io/disk/names.h"
#include "io/formats/format.h"
#include "io/gdal/gdal.h"
#include "io/gdal/remote.h"
#include "io/read/location.h"
#include "io/read/verify.h"

namespace halotile {

bool Input::may_have_fill() const {
  const Encoding& encoding = layers.encoding;
  return !all_valid && !fill && !own_mask && !encoding.has_nodata() && !encoding.alpha;
}

void Input::take_fill(const Fill& found) {
  Encoding& encoding = layers.encoding;
  fill = found;
  // Beside a mask, the output has to say which pixels are invalid anyway.
  encoding.untagged = encoding.masks == 0;
  if (found.only_solid) {
    encoding.solid_fill = found.value;
    encoding.masks = 1;
  } else {
    std::ranges::fill(encoding.nodata, found.value);
  }
}

void Input::ask_servers(const std::optional<Rect>& window) {
  // A change to a source further from the window goes unnoticed.
  constexpr int64_t kUsualHalo = 4096;
  std::set<std::string> names;
  for (const auto& [name, place] : std::exchange(unasked, {})) {
    if (!window || place.empty() || !window->grown(kUsualHalo).clipped(place).empty()) {
      names.insert(name);
    }
  }
  const size_t first = versions.size();
  for (const std::string& name : names) versions.push_back({{name}});
  tbb::parallel_for(first, versions.size(),
                    [&](size_t i) { versions[i] = FileVersion::of(versions[i].stamp.path); });
}

void Input::verify(const Rect& region, const std::stop_token& stop) const {
  std::vector<std::string> remote;
  for (const FileVersion& version : versions) {
    if (is_remote(version.stamp.path) && !download) remote.push_back(version.stamp.path);
  }
  with_retries(remote, [&] {
    for (const auto& [file, reader_checks] : to_verify) {
      verify_file(file, region, reader_checks, stop);
    }
  });
}

InputOptions options_for_all(const std::vector<std::string>& names, InputOptions options,
                             const std::stop_token& stop) {
  if (!options.nodata || names.size() < 2) return options;
  std::set<std::string> kinds;
  for (size_t i = 0; i < names.size() && kinds.size() < 2; ++i) {
    throw_if_stopped(stop);
    try {
      const Input input = open_input(names[i], {.variable = options.variable});
      const std::optional<PixelValue> own = input.layers.encoding.nodata[0];
      kinds.insert(own && !input.fill ? fmt::format("{}", *own) : "");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it fails in its turn.
    }
  }
  options.keeps_own_nodata = kinds.size() > 1;
  return options;
}

namespace {

void read_whole(const Input& input, const std::stop_token& stop) {
  input.verify(Rect::of(input.size), stop);
  for (const auto& reader : input.layers.readers) {
    const ChunkLayout layout = reader->layout();
    const HostBuffer buffer(layout.chunk_bytes());
    for (int64_t chunk = 0; chunk < layout.grid.count(); ++chunk) {
      throw_if_stopped(stop);
      reader->read({buffer.data(), layout.grid.at(chunk), layout.type, layout.planes});
    }
    reader->release();
  }
}

}  // namespace

std::string find_damage(const std::string& path, const std::stop_token& stop) try {
  const Input file = located(path);
  const std::vector<std::string> variables = camera_format_of(file.source) == nullptr
                                                 ? variables_in(file.source)
                                                 : std::vector<std::string>();
  for (const std::string& name : variables) read_whole(open_input(name, {}), stop);
  if (!variables.empty()) return {};
  const Input input = open_input(path, {});
  read_whole(input, stop);
  for (int page = 1; page < std::ssize(input.pages); ++page)
    read_whole(open_input(path, {.page = page + 1, .page_directory = input.pages[page]}), stop);
  return {};
} catch (const JobError& error) {
  return error.what();
}

StoredRecord read_stored_record(const std::string& path) {
  const GdalScope gdal;
  const Input file = located(path);
  if (is_store(file.source)) return {global_attribute(file.source, kJobRecordItem)};
  const Dataset dataset = open_dataset(file.source);
  const Format& format = format_of(driver_of(dataset.get()));
  if (format.holds.arrays) return {global_attribute(file.source, kJobRecordItem)};
  const auto read_tags = format.reading.read_tags;
  const std::string inside = read_tags != nullptr ? read_tags(file.source).record : "";
  return {inside.empty() ? item_of(dataset.get(), kJobRecordItem) : inside,
          size_of_dataset(dataset.get())};
}

}  // namespace halotile
