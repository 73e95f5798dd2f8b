#include "io/disk/anywhere.h"

#include <fcntl.h>

#include <algorithm>

#include "core/bytes.h"
#include "core/error.h"
#include "io/bucket/bucket_access.h"
#include "io/bucket/stores.h"
#include "io/disk/checksum.h"
#include "io/disk/names.h"
#include "io/gdal/gdal.h"

namespace halotile {

namespace fs = std::filesystem;

bool exists_anywhere(const std::string& name) {
  return is_in_bucket(name) ? stamp_anywhere(name).bytes >= 0 : is_there(name);
}

Stamp stamp_anywhere(const std::string& name) {
  if (!is_in_bucket(name)) return Stamp::of(name);
  if (is_store(name)) return FileVersion::of(name).stamp;
  const auto info = BucketAccess::shared()->catalog.find(bucket_path(name));
  if (!info || info->is_folder) return {name};
  return {name, info->bytes, info->seconds * 1'000'000'000};
}

std::vector<FolderEntry> list_folder(const std::string& folder) {
  std::vector<FolderEntry> entries;
  if (is_in_bucket(folder)) {
    for (const auto& [name, info] : BucketAccess::shared()->catalog.contents(bucket_path(folder)))
      entries.push_back({name, info.is_folder});
    return entries;
  }
  std::error_code error;
  fs::directory_iterator all(fs::path(folder) / ".", error);
  if (error) throw_path_error(error.value(), folder, "opened");
  for (const fs::directory_entry& entry : all)
    entries.push_back({entry.path().filename(), entry.is_directory(error), entry.is_other(error)});
  std::ranges::sort(entries, {}, &FolderEntry::name);
  return entries;
}

std::vector<std::string> files_within(const std::string& name) {
  if (!is_store(name)) return {name};
  std::vector<std::string> files;
  if (is_in_bucket(name)) {
    for (const auto& [within, info] : objects_of_store(bucket_path(name)).value_or(ObjectList{}))
      files.push_back(fs::path(name) / within);
  } else {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(name)) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

void read_through(const std::string& name,
                  const std::function<void(std::span<const std::byte>)>& take) {
  const GdalScope gdal;
  const VsiFile file(name);
  expect_whole(name);
  const std::uint64_t size = file.size();
  std::vector<std::byte> buffer(std::min<std::uint64_t>(size, 256_KiB));
  for (std::uint64_t done = 0; done < size; done += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(buffer.size(), size - done));
    gdal.check(name + ": cannot be read", file.read(done, buffer) == buffer.size());
    take(buffer);
  }
}

std::string read_text_file(const std::string& name) {
  std::string text;
  read_through(name, [&](std::span<const std::byte> bytes) {
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  return text;
}

std::uint32_t checksum_anywhere(const std::string& name) {
  std::uint32_t checksum = 0;
  for (const std::string& file : files_within(name)) {
    read_through(
        file, [&](std::span<const std::byte> bytes) { checksum = checksum_of(bytes, checksum); });
  }
  return checksum;
}

std::string bytes_at_end(const std::string& name, size_t count, bool last) {
  if (is_store(name)) return {};
  const GdalScope gdal;
  const VsiFile file(name);
  return file.read(last ? file.size() - std::min<std::uint64_t>(count, file.size()) : 0, count);
}

void remove_anywhere(const std::string& name) {
  if (!is_in_bucket(name)) {
    std::error_code ignored;
    fs::remove_all(name, ignored);
    return;
  }
  const std::string path = bucket_path(name);
  if (exists_anywhere(name)) return remove_object(path);
  for (const auto& [within, info] : list_objects(path, {.deep = true})) {
    if (!info.is_folder) remove_object(fs::path(path) / within);
  }
}

void copy_to_disk(const std::string& name, const fs::path& to, const std::string& label,
                  const std::function<bool(const std::string&)>& is_wanted) {
  for (const std::string& file : files_within(name)) {
    const fs::path within = file == name ? "" : fs::path(file).lexically_relative(name);
    if (is_wanted && !within.empty() && !is_wanted(within)) continue;
    const fs::path path = within.empty() ? to : to / within;
    make_folders(path.parent_path());
    const File copy(path, O_WRONLY | O_CREAT | O_TRUNC, label);
    read_through(file, [&](std::span<const std::byte> bytes) { copy.write(copy.size(), bytes); });
  }
}

}  // namespace halotile
