#include "io/disk/names.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <vector>

#include "core/credentials.h"
#include "io/disk/file.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr size_t kNowhere = std::string::npos;
constexpr std::array<std::string_view, 3> kSchemes = {"http://", "https://", "ftp://"};
constexpr std::array<std::string_view, 5> kArchives = {"zip", "gzip", "tar", "7z", "rar"};
constexpr std::array<std::string_view, 9> kServers = {"curl", "s3",    "gs",   "az",     "adls",
                                                      "oss",  "swift", "hdfs", "webhdfs"};

struct Part {
  size_t begin = 0;
  size_t end = 0;
};

bool is_among(std::string_view characters, char c) { return characters.find(c) != kNowhere; }

// Returns each "/vsiNAME/" prefix that GDAL treats as a virtual file system. An ordinary folder
// with such a name, later in the path, does not count.
std::vector<Part> prefixes_in(const std::string& name) {
  std::vector<Part> prefixes;
  for (size_t at = 0; (at = name.find("/vsi", at)) != kNowhere; ++at) {
    const size_t last = name.find_first_of("/?", at + 1);
    const bool chained = !prefixes.empty() && at <= prefixes.back().end;
    if (last != kNowhere && (at == 0 || chained || is_among("\":{,", name[at - 1]))) {
      prefixes.push_back({at, last + 1});
    }
  }
  return prefixes;
}

// Returns the position in `name` of the first prefix that is one of `systems`.
std::optional<size_t> find_system(const std::string& name,
                                  std::span<const std::string_view> systems) {
  for (const auto [begin, end] : prefixes_in(name)) {
    const std::string system = name.substr(begin + 4, end - begin - 5);
    if (std::ranges::count(systems, system.substr(0, system.find('_'))) > 0) return begin;
  }
  return std::nullopt;
}

// Finds the part of `name` that is the path of a local file. Each GDAL driver has its own syntax,
// so this tries substrings until one names an existing file, relative to `folder`.
std::optional<Part> find_file_in(const std::string& name, const fs::path& folder = {}) {
  std::vector<size_t> starts;
  for (const Part& prefix : prefixes_in(name)) starts.push_back(prefix.end);
  if (starts.empty() && name.find(':') == kNowhere) return std::nullopt;
  if (is_remote(name) || name.starts_with('<') || is_there(folder / name)) return std::nullopt;
  if (name.starts_with("vrt://")) starts.push_back(6);
  for (size_t at = 1; at < name.size(); ++at) {
    if (is_among("\":{,", name[at - 1])) starts.push_back(at);
  }
  std::ranges::sort(starts);
  for (const size_t begin : starts) {
    for (size_t end = name.size(); end > begin; --end) {
      std::error_code ignored;
      if (end != name.size() && !is_among("\":/},?", name[end])) continue;
      const fs::path file = folder / name.substr(begin, end - begin);
      if (fs::is_regular_file(file, ignored) || is_store(file)) return Part{begin, end};
    }
  }
  return std::nullopt;
}

struct InBucket {
  const BucketKind* kind = nullptr;
  std::string key;  // With the bucket's name in front.
};

std::optional<InBucket> parse_bucket_name(const std::string& name) {
  for (const BucketKind& kind : kBucketKinds) {
    // Python's Path turns "s3://" into "s3:/".
    const std::string_view url = kind.url;
    for (const std::string_view prefix :
         {url, url.substr(0, url.size() - 1), {kind.gdal}, {kind.cached}}) {
      if (!name.starts_with(prefix)) continue;
      std::string key = name.substr(prefix.size());
      if ((key + '/').find("./") != kNowhere) key = fs::path(key).lexically_normal();
      return InBucket{&kind, key.erase(key.find_last_not_of('/') + 1)};
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_in_bucket(const std::string& name) { return parse_bucket_name(name).has_value(); }

std::string bucket_path(const std::string& name) {
  const InBucket parsed = parse_bucket_name(name).value();
  return parsed.kind->gdal + parsed.key;
}

bool is_bucket_root(const std::string& name) {
  return parse_bucket_name(name).value().key.find('/') == kNowhere;
}

std::string readable_name(const std::string& name) {
  const std::optional<InBucket> parsed = parse_bucket_name(name);
  return parsed ? parsed->kind->cached + parsed->key : name;
}

bool is_store(const std::string& name) {
  if (is_in_bucket(name)) return bucket_path(name).ends_with(".zarr");
  std::error_code ignored;
  return fs::is_directory(name, ignored) && std::ranges::any_of(kStoreMarks, [&](const char* mark) {
           return is_there(fs::path(name) / mark);
         });
}

bool is_remote(const std::string& name) {
  return is_in_bucket(name) || find_system(name, kServers) ||
         std::ranges::any_of(kSchemes, [&](auto scheme) { return name.find(scheme) != kNowhere; });
}

bool is_bare_url(const std::string& name) {
  return std::ranges::any_of(kSchemes, [&](auto scheme) { return name.starts_with(scheme); });
}

bool is_in_archive(const std::string& name) { return find_system(name, kArchives).has_value(); }

bool is_beyond_disk(const std::string& name) {
  const size_t colon = name.find(":/");
  const auto is_of_scheme = [](unsigned char c) { return std::isalnum(c) != 0 || c == '+'; };
  if (colon != kNowhere && colon > 0 && std::ranges::all_of(name.substr(0, colon), is_of_scheme)) {
    return true;
  }
  return name.starts_with("/vsi") && !is_there(name.substr(0, name.find('/', 1)));
}

fs::path file_on_disk(const std::string& name) {
  const std::optional<Part> part = find_file_in(name);
  return part ? name.substr(part->begin, part->end - part->begin) : name;
}

std::string with_file(const std::string& name, const std::string& file) {
  const std::optional<Part> part = find_file_in(name);
  return part ? std::string(name).replace(part->begin, part->end - part->begin, file) : file;
}

std::string absolute_name(const std::string& name) {
  const fs::path file = file_on_disk(name);
  return is_there(file) ? with_file(name, fs::absolute(file).lexically_normal()) : name;
}

std::string name_from_folder(const std::string& name, const std::string& folder) {
  if (name.starts_with('/') || is_remote(name)) return name;
  const std::optional<Part> part = find_file_in(name, folder);
  // The folder may be in an archive or on a server, where find_file_in() finds nothing. The path is
  // then assumed to follow the first quote, or to start the name if there is no quote.
  const size_t begin = part ? part->begin : name.find('"') + 1;
  return name[begin] == '/' ? name : std::string(name).insert(begin, folder);
}

std::string file_on_server(const std::string& name) {
  const std::optional<size_t> begin = find_system(name, kServers);
  if (!begin) return is_bare_url(name) ? "/vsicurl/" + name : name;
  if (*begin == 0) return name;
  std::string file = name.substr(*begin, name.find_first_of("\"}", *begin) - *begin);
  if (!is_in_archive(name) || name[*begin - 1] == '{') return file;
  for (const std::string_view end : {".zip/", ".tar/", ".tgz/", ".gz/", ".kmz/", ".7z/"}) {
    if (const size_t at = file.find(end); at != kNowhere) file.resize(at + end.size() - 1);
  }
  return file;
}

std::string shown_name(const std::string& name) {
  return is_there(file_on_disk(name)) ? name : with_bucket_urls(without_credentials(name));
}

}  // namespace halotile
