#include "src/batch/sorting.h"

#include <map>
#include <set>

#include "core/error.h"
#include "io/disk/anywhere.h"
#include "io/formats/file_kinds.h"
#include "io/products/product_names.h"
#include "src/batch/manifests.h"

namespace halotile {
namespace {

constexpr std::int64_t kLargestManifest = 16 << 20;

// Returns "" for a file that is too large or cannot be read. If it is copied, that fails in its
// turn.
std::string text_if_small(const std::string& path) try {
  return stamp_anywhere(path).bytes <= kLargestManifest ? read_text_file(path) : "";
} catch (const PathError&) {
  return {};
}

// Returns the longest of `starts` that `path` begins with, and that ends in one of `separators`.
std::optional<std::string> longest_start(const std::string& path,
                                         const std::set<std::string>& starts,
                                         const char* separators, size_t shortest) {
  for (size_t end = path.size(); !starts.empty() && end-- > shortest;) {
    const bool can_end =
        end == 0 || std::string_view(separators).find(path[end - 1]) != std::string::npos;
    if (can_end && starts.contains(path.substr(0, end))) return path.substr(0, end);
  }
  return std::nullopt;
}

class Sorter {
 public:
  Sorter(const std::vector<FoundFile>& files, const BatchOptions& batch)
      : files_(files), copies_(!batch.copies_nothing()) {
    std::set<std::string> seen;
    for (const FoundFile& file : files) {
      if (marks_product_folder(file.input))
        marked_folders_.insert(file.input.substr(0, file.input.rfind('/') + 1));
      const std::optional<BandName> band = band_in(file.input);
      if (band && !seen.insert(band->prefix).second) scene_prefixes_.insert(band->prefix);
    }
  }

  Listing sort() && {
    for (const FoundFile& file : files_) {
      by_path_[plain_path(file.input)] = entries_.size();
      entries_.push_back(entry_for(file));
    }
    for (Entry& entry : entries_) {
      if (entry.is_taken && entry.item.role == Item::Role::manifest && !entry.is_in_mission)
        claim_files(entry.item);
    }
    Listing listing;
    for (Entry& entry : entries_) {
      entry.item.product = merged_product(entry.item.product);
      if (entry.is_taken) listing.items.push_back(std::move(entry.item));
    }
    listing.ignored = std::ssize(entries_) - std::ssize(listing.items);
    return listing;
  }

 private:
  struct Entry {
    Item item;
    bool is_taken = false;
    bool is_in_mission = false;
    bool belongs_to_image = false;  // It is written or copied with its image.

    void copy() {
      is_taken = true;
      item.role = manifest_rank(item.input) > 0 ? Item::Role::manifest : Item::Role::companion;
      item.scene.clear();
    }
  };

  Entry entry_for(const FoundFile& file) const {
    const std::string& path = file.input;
    Entry entry{{path, file.name}};
    Item& item = entry.item;
    entry.belongs_to_image = is_sidecar(path) || path.ends_with(".hdr");
    if (file.is_special || (is_sidecar(path) && !file.is_for_copy)) return entry;

    item.product = mission_product_of(path);
    if (const auto folder = longest_start(path, marked_folders_, "/", 0);
        folder && item.product.empty())
      item.product = *folder + '/';
    entry.is_in_mission = !item.product.empty();
    const std::optional<BandName> band = band_in(path);
    if (band) {
      item.band = band->band;
      item.scene = band->prefix + (band->is_thermal ? " thermal" : " bands");
    }
    if (copies_ && (file.is_for_copy ||
                    (entry.is_in_mission && !is_mission_image(path) && !entry.belongs_to_image))) {
      entry.copy();
      if (entry.is_in_mission) return entry;
    }

    // A name that the user gave may be any of GDAL's, and is opened only when its turn comes.
    const bool is_image =
        !entry.is_taken && (file.is_named ? !is_document(path) : is_meant_as_image(path));
    const auto prefix = longest_start(path, scene_prefixes_, "/_.-", path.rfind('/') + 1);
    const bool is_in_scene =
        prefix && (band ? band->prefix == prefix : !is_image || names_auxiliary_band(path));
    if (is_in_scene && !entry.is_in_mission) item.product = *prefix + '*';
    if (entry.is_taken) return entry;
    if (copies_ && !is_image && !entry.belongs_to_image &&
        (is_in_scene || (path.ends_with(".json") && is_stac(text_if_small(path))))) {
      entry.copy();
    }
    entry.is_taken = entry.is_taken || is_image || file.is_named;
    return entry;
  }

  std::string merged_product(std::string product) const {
    while (merged_.contains(product)) product = merged_.at(product);
    return product;
  }

  // Makes one product of a manifest and the files that it lists.
  void claim_files(Item& manifest) {
    if (manifest.product.empty()) manifest.product = manifest.input;
    for (const Mention& mention : mentions_in(manifest.input, text_if_small(manifest.input))) {
      const auto found = by_path_.find(path_behind(manifest.input, mention.href));
      if (found == by_path_.end()) continue;
      Entry& entry = entries_[found->second];
      if (entry.belongs_to_image) continue;
      if (!entry.is_taken || mention.is_auxiliary) entry.copy();
      const std::string own = merged_product(entry.item.product);
      const std::string common = merged_product(manifest.product);
      if (own.empty()) entry.item.product = common;
      if (!own.empty() && own != common) merged_[own] = common;
    }
  }

  const std::vector<FoundFile>& files_;
  bool copies_;
  std::set<std::string> marked_folders_;
  std::set<std::string> scene_prefixes_;  // Those that several band files share.
  std::vector<Entry> entries_;
  std::map<std::string, size_t> by_path_;
  std::map<std::string, std::string> merged_;  // The product that each has become part of.
};

}  // namespace

Listing sort_files(const std::vector<FoundFile>& files, const BatchOptions& batch) {
  return Sorter(files, batch).sort();
}

}  // namespace halotile
