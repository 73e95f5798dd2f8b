#include "io/bucket/publish.h"

#include <algorithm>

#include "core/error.h"
#include "io/bucket/bucket_access.h"
#include "io/bucket/stores.h"
#include "io/disk/names.h"
#include "io/disk/sidecars.h"
#include "io/disk/work_folder.h"

namespace halotile {

void publish(const std::filesystem::path& result, const std::string& output, bool overwrite,
             const std::vector<std::string>& inputs,
             const std::function<void()>& before_uploading) {
  namespace fs = std::filesystem;
  const std::shared_ptr<BucketAccess> access = BucketAccess::shared();
  const fs::path path = bucket_path(output);
  if (fs::is_directory(result)) {
    if (!overwrite && objects_of_store(path)) throw_exists(output);
    before_uploading();
    return replace_store(result, path);
  }

  const bool replaces = access->catalog.refresh(path).info.has_value();
  if (replaces && !overwrite) throw_exists(output);
  const ListingTerms same_stem{.prefix = path.stem().native() + '.', .most = 100};
  std::vector<std::string> beside;
  for (const auto& [name, info] :
       replaces&& path.has_extension()
           ? list_objects(path.parent_path(), same_stem)
           : try_to_list(path.parent_path(), same_stem).value_or(ObjectList{})) {
    beside.push_back(name);
  }
  std::vector<std::string> stale = stale_among(beside, path.filename(), replaces);

  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(result.parent_path())) {
    const std::string name = entry.path().filename();
    if (entry.path() == result) continue;
    if (find_same_file(path.parent_path() / name, inputs)) {
      throw UsageError("{}: its sidecar {} would replace the input's; give another name", output,
                       name);
    }
    if (std::erase(stale, name) == 0 && !overwrite && std::ranges::count(beside, name) > 0)
      throw_exists(fs::path(output).replace_filename(name));
    files.push_back(entry.path());
  }
  files.push_back(result);

  before_uploading();
  for (const std::string& name : stale) {
    const fs::path sidecar = path.parent_path() / name;
    if (find_same_file(sidecar, inputs)) continue;
    remove_object(sidecar);
    access->catalog.refresh(sidecar);
  }
  for (const fs::path& file : files) {
    upload_object(file, path.parent_path() / file.filename());
    access->catalog.refresh(path.parent_path() / file.filename());
  }
}

}  // namespace halotile
