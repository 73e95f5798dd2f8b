#include "io/disk/sidecars.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/anywhere.h"
#include "io/disk/file.h"
#include "io/disk/stamp.h"
#include "io/formats/file_kinds.h"
#include "io/formats/format.h"
#include "io/gdal/gdal.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// Sidecars that follow an image's whole name. The last three are SQLite's, which would apply the
// pages in such stale files to a new GeoPackage.
constexpr std::array kOwnSuffixes = {
    ".aux.xml", ".aux",     ".ovr",     ".ovr.aux.xml", ".ovr.ovr", ".msk",    ".msk.aux.xml",
    ".msk.ovr", ".vat.dbf", ".vat.cpg", "-wal",         "-shm",     "-journal"};
// Sidecars that follow its stem, apart from world files.
constexpr std::array kStemSuffixes = {".wld", ".rpb", "_rpc.txt", ".imd", ".aux", ".rrd"};

std::string with_case(std::string text, bool upper) {
  std::ranges::transform(text, text.begin(), [&](unsigned char c) {
    return upper ? std::toupper(c) : std::tolower(c);
  });
  return text;
}

// Returns the image's world file extensions in lower case, such as .tfw and .tifw.
std::vector<std::string> world_suffixes(const fs::path& image) {
  const std::string extension = with_case(image.extension(), false);
  if (extension.size() < 3) return {};
  return {{'.', extension[1], extension.back(), 'w'}, extension + 'w'};
}

void add_in_both_cases(const std::string& base, const std::string& suffix,
                       std::set<fs::path>& found) {
  for (const bool upper : {false, true}) {
    const fs::path path = base + with_case(suffix, upper);
    if (is_there(path)) found.insert(path);
  }
}

// Adds the sidecars that GDAL lists for the existing output, such as a header or a .prj. Formats
// like VRT are skipped, because their lists also include source images.
void add_those_that_gdal_reads(const fs::path& output, std::set<fs::path>& found) {
  const GdalScope gdal;
  const Dataset earlier(GDALOpenEx(output.c_str(), GDAL_OF_RASTER, nullptr, nullptr, nullptr));
  if (!earlier || format_of(driver_of(earlier.get())).reading.refers_to_sources) return;
  for (const fs::path file : files_of(earlier.get())) {
    if (file.parent_path() == output.parent_path() && file.stem() == output.stem() &&
        file != output && !has_image_extension(file)) {
      found.insert(file);
    }
  }
}

// Removes from `sidecars` any that could belong to another file with the same stem.
void keep_unshared(const fs::path& output, std::set<fs::path>& sidecars) {
  const std::vector<std::string> own_worlds = world_suffixes(output);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_of(output))) {
    const fs::path other = fs::path(output).replace_filename(entry.path().filename());
    if (other.stem() != output.stem() || other == output || sidecars.contains(other) ||
        is_sidecar(other)) {
      continue;
    }
    const bool is_image = is_meant_as_image(other);
    std::erase_if(sidecars, [&](const fs::path& sidecar) {
      const std::string suffix = with_case(sidecar.extension(), false);
      if (std::ranges::count(own_worlds, suffix) > 0) {
        return std::ranges::count(world_suffixes(other), suffix) > 0;
      }
      return is_image || suffix == ".prj" || suffix == ".tab";  // Vector formats have these too.
    });
  }
}

}  // namespace

std::vector<fs::path> stale_sidecars(const fs::path& output, bool replaced) {
  std::set<fs::path> own;
  for (const char* suffix : kOwnSuffixes) add_in_both_cases(output, suffix, own);
  const std::string stem = fs::path(output).replace_extension();
  if (output.extension() == ".csv" && is_there(stem + ".csvt")) {
    for (const char* suffix : {".csvt", ".prj"}) add_in_both_cases(stem, suffix, own);
  }
  std::set<fs::path> shared;
  if (replaced) {
    for (const std::string& suffix : world_suffixes(output))
      add_in_both_cases(stem, suffix, shared);
    for (const char* suffix : kStemSuffixes) add_in_both_cases(stem, suffix, shared);
    if (is_there(output)) add_those_that_gdal_reads(output, shared);
  }
  if (!shared.empty()) keep_unshared(output, shared);
  own.merge(shared);
  return {own.begin(), own.end()};
}

std::vector<std::string> stale_among(const std::vector<std::string>& names, const fs::path& output,
                                     bool replaced) {
  std::set<std::string> wanted;
  for (const char* suffix : kOwnSuffixes) wanted.insert(with_case(output.native() + suffix, false));
  const auto is_namesake = [&](const fs::path& name) {
    return name != output && name.stem() == output.stem() && has_image_extension(name);
  };
  if (replaced && std::ranges::none_of(names, is_namesake)) {
    const std::string stem = with_case(output.stem(), false);
    for (const std::string& suffix : world_suffixes(output)) wanted.insert(stem + suffix);
    for (const char* suffix : kStemSuffixes) wanted.insert(stem + suffix);
  }
  std::vector<std::string> stale;
  std::ranges::copy_if(names, std::back_inserter(stale), [&](const std::string& name) {
    return wanted.contains(with_case(name, false));
  });
  return stale;
}

fs::path sidecar_beside(const fs::path& sidecar, const fs::path& from, const fs::path& to) {
  const std::string name = sidecar.filename();
  for (const auto& [before, after] :
       {std::pair{from.filename(), to.filename()}, std::pair{from.stem(), to.stem()}}) {
    if (!name.starts_with(before.native())) continue;
    return fs::path(to).replace_filename(after.native() + name.substr(before.native().size()));
  }
  return fs::path(to).replace_filename(name);
}

std::string digest_of_possible_sidecars(const fs::path& folder) try {
  std::set<std::string> lines;
  for (const auto& [name, is_folder, is_special] : list_folder(folder)) {
    if (name.starts_with('.') || has_image_extension(name) || is_folder) continue;
    const Stamp stamp = stamp_anywhere(folder / name);
    lines.insert(fmt::format("{} {} {}\n", name, stamp.bytes, stamp.modified));
  }
  std::string all;
  for (const std::string& line : lines) all += line;
  return digest(all);
} catch (const PathError&) {
  return digest("");
}

}  // namespace halotile
