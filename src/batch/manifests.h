// The files in which a product states the sizes and checksums of its other files: a SAFE manifest,
// a STAC item, or a list as md5sum and its kin write it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace halotile {

// Returns 0 unless the name may be a manifest's. A manifest may list those of a lower rank.
int manifest_rank(const std::string& name);

bool is_stac(const std::string& text);

// A manifest's entry for one file.
struct Mention {
  std::string href;
  std::string algorithm;  // OpenSSL's name for its checksum, or "" if it has none.
  bool has_size = false;
  bool is_auxiliary = false;  // The manifest calls it a mask, a thumbnail or metadata.
};

struct FileFacts {
  std::string href;
  std::int64_t bytes = 0;
  std::string hash;
};

// Returns where a manifest's `href` leads, in the spelling that plain_path() gives. A link to
// elsewhere, such as a URL, is taken to mean the file of that name beside the manifest.
std::string path_behind(const std::string& manifest, const std::string& href);
std::string plain_path(const std::string& path);

std::vector<Mention> mentions_in(const std::string& name, const std::string& text);

// Returns the text with those entries replaced for which `facts_for` has an answer. If there are
// none, every byte stays.
std::string revise_manifest(
    const std::string& name, const std::string& text,
    const std::function<std::optional<FileFacts>(const Mention&)>& facts_for);

}  // namespace halotile
