#include "io/bucket/catalog.h"

#include "io/disk/names.h"

namespace halotile {
namespace {

constexpr std::chrono::minutes kListingLife{10};
constexpr size_t kMostFolders = 4096;
// A folder is listed at the first question if one request can do that. A larger one is listed after
// more questions than opening a single image asks.
constexpr int kSmallFolder = 900;
constexpr int kManyQuestions = 200;

}  // namespace

void Catalog::Folder::take(const ObjectList& listing) {
  known = {listing.begin(), listing.end()};
  is_complete = true;
}

void Catalog::Folder::list_if_worthwhile(const std::string& path) {
  ++questions;
  if (is_complete || (questions != 1 && questions != kManyQuestions)) return;
  const int most = questions == 1 ? kSmallFolder : 0;
  const std::optional<ObjectList> listing = try_to_list(path, {.most = most});
  if (listing && (most == 0 || std::ssize(*listing) < most)) take(*listing);
}

std::shared_ptr<Catalog::Folder> Catalog::folder_at(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (folders_.size() > kMostFolders) folders_.clear();
  std::shared_ptr<Folder>& folder = folders_[path];
  if (!folder || std::chrono::steady_clock::now() - folder->born > kListingLife)
    folder = std::make_shared<Folder>();
  return folder;
}

std::optional<ObjectInfo> Catalog::find(const std::string& path) {
  if (!is_bucket_root(path)) {
    const std::filesystem::path name = path;
    const std::shared_ptr<Folder> folder = folder_at(name.parent_path());
    const std::scoped_lock lock(folder->mutex);
    if (!folder->known.contains(name.filename())) folder->list_if_worthwhile(name.parent_path());
    if (folder->known.contains(name.filename())) return folder->known.at(name.filename());
    if (folder->is_complete) return std::nullopt;
  }
  return refresh(path).info;
}

ObjectAnswer Catalog::refresh(const std::string& path) {
  ObjectAnswer answer = ask_for_object(path);
  const std::filesystem::path name = path;
  const std::shared_ptr<Folder> folder = folder_at(name.parent_path());
  const std::scoped_lock lock(folder->mutex);
  folder->known[name.filename()] = answer.info;
  return answer;
}

ObjectList Catalog::contents(const std::string& folder) {
  const std::shared_ptr<Folder> own = folder_at(folder);
  const std::scoped_lock lock(own->mutex);
  if (!own->is_complete) own->take(list_objects(folder));
  ObjectList objects;
  for (const auto& [name, info] : own->known) {
    if (info) objects.emplace(name, *info);
  }
  return objects;
}

std::optional<std::vector<std::string>> Catalog::few_names(const std::string& folder, size_t most) {
  const std::shared_ptr<Folder> own = folder_at(folder);
  const std::scoped_lock lock(own->mutex);
  own->list_if_worthwhile(folder);
  if (!own->is_complete || own->known.size() > most) return std::nullopt;
  std::vector<std::string> names;
  for (const auto& [name, info] : own->known) {
    if (info) names.push_back(name);
  }
  return names;
}

}  // namespace halotile
