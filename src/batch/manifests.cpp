#include "src/batch/manifests.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <map>

#include "io/disk/names.h"
#include "src/report/json.h"

namespace halotile {
namespace {

using FactsFor = std::function<std::optional<FileFacts>(const Mention&)>;

enum ManifestRank : std::uint8_t { kNoManifest, kStacRank, kSafeRank, kSumsRank };

constexpr const char* kHexDigits = "0123456789abcdefABCDEF";

std::string in_case_of(const std::string& model, std::string hash) {
  if (model.find_first_of("ABCDEF") == std::string::npos) return hash;
  std::ranges::transform(hash, hash.begin(), [](unsigned char c) { return std::toupper(c); });
  return hash;
}

// The text between two marks.
struct Enclosed {
  Enclosed(std::string& text, const std::string& before, const char* after, size_t from = 0)
      : whole(text) {
    const size_t mark = text.find(before, from);
    const size_t end = mark == std::string::npos ? mark : text.find(after, mark + before.size());
    if (end == std::string::npos) return;
    begin = mark + before.size();
    value = text.substr(begin, end - begin);
  }

  void replace(const std::string& text) const {
    if (begin > 0) whole.replace(begin, value.size(), text);
  }

  std::string& whole;
  size_t begin = 0;  // Zero if the marks are missing.
  std::string value;
};

// Works on the text, since writing a parsed tree would change the bytes around the entries.
std::string revise_safe(std::string text, const FactsFor& facts_for) {
  for (size_t from = 0;;) {
    const Enclosed stream(text, "<byteStream", "</byteStream>", from);
    if (stream.begin == 0) return text;
    from = stream.begin;
    std::string entry = stream.value;
    const std::optional<FileFacts> facts =
        facts_for({Enclosed(entry, "href=\"", "\"").value,
                   Enclosed(entry, "checksumName=\"", "\"").value, true});
    if (!facts) continue;
    Enclosed(entry, " size=\"", "\"").replace(std::to_string(facts->bytes));
    Enclosed(entry, "href=\"", "\"").replace(facts->href);
    const Enclosed hash(entry, ">", "</checksum>", entry.find("<checksum"));
    hash.replace(in_case_of(hash.value, facts->hash));
    stream.replace(entry);
  }
}

std::string revise_sums(const std::string& text, const FactsFor& facts_for) {
  static const std::map<size_t, std::string> by_length = {
      {32, "MD5"}, {40, "SHA1"}, {64, "SHA256"}, {128, "SHA512"}};
  std::string revised;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    end = std::min(text.find('\n', begin), text.size() - 1) + 1;
    std::string line = text.substr(begin, end - begin);
    const size_t hash = line.find_first_of(kHexDigits);
    const size_t gap = line.find_first_not_of(kHexDigits, hash);
    const size_t name = line.find_first_not_of(" \t*", gap);
    if (name != std::string::npos && name > gap && by_length.contains(gap - hash)) {
      const size_t length = line.find_last_not_of("\r\n") + 1 - name;
      if (const auto facts = facts_for({line.substr(name, length), by_length.at(gap - hash)})) {
        line.replace(name, length, facts->href);
        line.replace(hash, gap - hash, in_case_of(line.substr(hash, gap - hash), facts->hash));
      }
    }
    revised += line;
  }
  return revised;
}

bool is_auxiliary_asset(const Json& asset) {
  constexpr std::array kRoles = {"thumbnail",    "overview",  "metadata",   "cloud",
                                 "cloud-shadow", "snow-ice",  "water-mask", "land-water",
                                 "data-mask",    "saturation"};
  const Json roles = asset.value("roles", Json::array());
  return asset.contains("classification:classes") || asset.contains("classification:bitfields") ||
         std::ranges::any_of(kRoles, [&](const char* role) {
           return std::count(roles.begin(), roles.end(), role) > 0;
         });
}

// Returns whether it changed the asset.
bool revise_asset(Json& asset, const FactsFor& facts_for) {
  // A multihash begins with the code of its algorithm and its length. An unknown one becomes the
  // first.
  constexpr std::array<std::pair<const char*, const char*>, 6> kCodes = {{{"1220", "SHA256"},
                                                                          {"1340", "SHA512"},
                                                                          {"1114", "SHA1"},
                                                                          {"d50110", "MD5"},
                                                                          {"1620", "SHA3-256"},
                                                                          {"1440", "SHA3-512"}}};
  if (!asset.is_object() || !asset.value("href", Json()).is_string()) return false;
  const char* key = asset.contains("file:checksum") ? "file:checksum" : "checksum:multihash";
  const std::string stated = asset.value(key, Json()).is_string() ? asset[key] : "";
  auto code =
      std::ranges::find_if(kCodes, [&](const auto& one) { return stated.starts_with(one.first); });
  if (code == kCodes.end()) code = kCodes.begin();
  const std::filesystem::path href = asset["href"].get<std::string>();
  const std::optional<FileFacts> facts =
      facts_for({href, stated.empty() ? "" : code->second, asset.contains("file:size"),
                 is_auxiliary_asset(asset)});
  if (!facts) return false;
  asset["href"] = facts->href;
  if (!stated.empty()) asset[key] = code->first + facts->hash;
  if (asset.contains("file:size")) asset["file:size"] = facts->bytes;
  if (href.extension() != std::filesystem::path(facts->href).extension()) asset.erase("type");
  asset.erase("alternate");  // Those are copies of the input.
  return true;
}

std::string revise_stac(const std::string& text, const FactsFor& facts_for) {
  Json item = Json::parse(text, nullptr, false);
  if (!item.is_object() || !item.contains("stac_version") || !item.contains("assets")) return text;
  bool changed = false;
  for (Json& asset : item["assets"]) changed = revise_asset(asset, facts_for) || changed;
  return changed ? item.dump(2) + '\n' : text;
}

}  // namespace

int manifest_rank(const std::string& name) {
  std::string own = std::filesystem::path(name).filename();
  std::ranges::transform(own, own.begin(), [](unsigned char c) { return std::tolower(c); });
  if (own.ends_with(".json")) return kStacRank;
  if (own == "manifest.safe") return kSafeRank;
  if (own.ends_with(".txt")) own.resize(own.size() - 4);
  constexpr std::array kEnds = {"md5", "sha1", "sha256", "sha512", "sum", "sums"};
  return std::ranges::any_of(kEnds, [&](const char* end) { return own.ends_with(end); })
             ? kSumsRank
             : kNoManifest;
}

bool is_stac(const std::string& text) {
  const Json item = Json::parse(text, nullptr, false);
  return item.is_object() && item.contains("stac_version");
}

std::string plain_path(const std::string& path) {
  return std::filesystem::path(path).lexically_normal();
}

std::string path_behind(const std::string& manifest, const std::string& href) {
  const bool is_elsewhere = href.starts_with('/') || is_beyond_disk(href);
  const std::filesystem::path path = is_elsewhere ? shown_name(href) : href;
  return plain_path(
      std::filesystem::path(manifest).replace_filename(is_elsewhere ? path.filename() : path));
}

std::vector<Mention> mentions_in(const std::string& name, const std::string& text) {
  std::vector<Mention> mentions;
  revise_manifest(name, text, [&](const Mention& mention) -> std::optional<FileFacts> {
    mentions.push_back(mention);
    return std::nullopt;
  });
  return mentions;
}

std::string revise_manifest(const std::string& name, const std::string& text,
                            const FactsFor& facts_for) {
  switch (manifest_rank(name)) {
    case kStacRank:
      return revise_stac(text, facts_for);
    case kSafeRank:
      return revise_safe(text, facts_for);
    default:
      return revise_sums(text, facts_for);
  }
}

}  // namespace halotile
