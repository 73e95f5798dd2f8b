#include "src/batch/finder.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "io/disk/anywhere.h"
#include "io/disk/file.h"
#include "io/disk/name_list.h"
#include "io/disk/names.h"
#include "io/formats/file_kinds.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;
using Parts = std::span<const std::string>;

std::vector<std::string> parts_of(const fs::path& path) {
  std::vector<std::string> parts;
  for (const fs::path& part : path.relative_path()) {
    if (!part.empty() && part != ".") parts.push_back(part);
  }
  return parts;
}

bool has_wildcard(const std::string& text) {
  return text.find_first_of("*?[") != std::string::npos;
}

// Returns whether `pattern` matches `path` or one of its parent folders. With `could`, also returns
// true if it could match something inside `path`.
bool matches(Parts pattern, Parts path, bool could = false) {
  if (pattern.empty()) return true;
  if (pattern[0] == "**" && matches(pattern.subspan(1), path, could)) return true;
  if (path.empty()) return could;
  if (pattern[0] == "**") return matches(pattern, path.subspan(1), could);
  return (pattern[0] == path[0] || fnmatch(pattern[0].c_str(), path[0].c_str(), 0) == 0) &&
         matches(pattern.subspan(1), path.subspan(1), could);
}

// Returns the canonical path, which is the same for any spelling of a file's name. The file need
// not exist.
std::string identity_of(const fs::path& path) {
  if (is_in_bucket(path)) return bucket_path(path);
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : real;
}

// The patterns of --exclude or --copy. A relative one may start at any folder of a file's name.
class Patterns {
 public:
  Patterns(const std::vector<std::string>& texts, const char* option) {
    for (const std::string& text : texts) {
      patterns_.emplace_back(fs::path(text).is_absolute(), parts_of(text));
      if (patterns_.back().second.empty()) throw UsageError("{}: give a pattern", option);
    }
  }

  bool match(const fs::path& input, const fs::path& name) const {
    if (patterns_.empty()) return false;
    const std::vector<std::string> own = parts_of(name);
    return std::ranges::any_of(patterns_, [&](const auto& one) {
      const auto& [absolute, pattern] = one;
      if (absolute) return matches(pattern, parts_of(fs::absolute(input).lexically_normal()));
      for (size_t first = 0; first < own.size(); ++first) {
        if (matches(pattern, Parts(own).subspan(first))) return true;
      }
      return pattern.size() > 1 && matches(pattern, parts_of(input));
    });
  }

 private:
  // Whether each pattern is absolute, and its parts.
  std::vector<std::pair<bool, std::vector<std::string>>> patterns_;
};

// A name in a bucket that is no object is taken for a folder, unless it has a wildcard.
bool is_folder_to_walk(const std::string& word) {
  std::error_code error;
  if (is_store(word)) return false;
  if (!is_in_bucket(word)) return fs::is_directory(word, error);
  return !has_wildcard(word) && !has_image_extension(word) &&
         (word.ends_with('/') || !exists_anywhere(word));
}

bool is_glob(const std::string& word) {
  if (is_in_bucket(word)) return has_wildcard(word) && !exists_anywhere(word);
  return has_wildcard(word) && !is_there(word) && !is_beyond_disk(word) && !is_remote(word) &&
         word.find('"') == std::string::npos;
}

class Finder {
 public:
  explicit Finder(const BatchOptions& batch)
      : to_(identity_of(batch.to)),
        excludes_(batch.excludes, "--exclude"),
        copies_(batch.copies, "--copy") {}

  void add(const std::string& word) {
    if (!word.starts_with('@') || is_there(word)) return add_path(word);
    const fs::path list = word.substr(1);
    for (const std::string& line : read_name_list(list == "-" ? "/dev/stdin" : list)) {
      // Also look beside the list, so that a list which was moved with its files still works.
      const fs::path beside = list.parent_path() / line;
      add_path(!is_there(line) && is_there(beside) ? beside.string() : line);
    }
  }

  std::vector<FoundFile> found;

 private:
  void add_file(FoundFile file, const std::string& folder) {
    file.is_for_copy = copies_.match(file.input, file.is_named ? file.input : file.name);
    if (seen_.insert(fs::path(folder) / fs::path(file.input).filename()).second)
      found.push_back(std::move(file));
  }

  void add_path(std::string word) {
    if (is_folder_to_walk(word)) {
      if (identity_of(word) == to_) {
        throw UsageError("--to: {} is an input, and its outputs would become inputs too", word);
      }
      walk(word, {}, {});
    } else if (is_glob(word)) {
      add_glob(word);
    } else if (!excludes_.match(word, word)) {
      if (word.ends_with('/') && is_store(word)) word.pop_back();
      add_file({word, name_of_input(word), true}, identity_of(folder_of(word)));
    }
  }

  // Adds the files that match `glob`. The outputs keep the folder tree from the first wildcard on.
  void add_glob(const std::string& glob) {
    size_t end = 0;  // Of the folders that have no wildcard.
    for (size_t slash = 0; (slash = glob.find('/', end)) != std::string::npos; end = slash + 1) {
      if (has_wildcard(glob.substr(end, slash - end)) && !is_there(glob.substr(0, slash))) break;
    }
    const fs::path root = glob.substr(0, end);
    const int64_t before = matched_;
    if (is_in_bucket(root) || is_there(root / ".")) walk(root, {}, parts_of(glob.substr(end)));
    if (matched_ == before) throw UsageError("{}: no file has that name or matches it", glob);
  }

  void walk(const fs::path& root, const fs::path& within, const std::vector<std::string>& pattern) {
    const fs::path folder = root / within / ".";
    const std::string identity = identity_of(folder);
    if (!within.empty() && (identity == to_ || std::ranges::count(walking_, identity) > 0)) return;
    // A listing gives no reason for failing, and a question about an object does.
    if (within.empty() && is_in_bucket(root)) exists_anywhere(root / "halotile");
    std::vector<FolderEntry> entries;
    try {
      entries = list_folder(folder);
    } catch (const PathError&) {
      // List an unreadable folder as an input, so that it is reported as a failure.
      return add_file({root / within, within.empty() ? root.filename() : within, true}, identity);
    }

    walking_.push_back(identity);
    for (const FolderEntry& entry : entries) {
      const fs::path name = within / entry.name;
      const bool is_folder = entry.is_folder && !is_store(root / name);
      if (entry.name.starts_with('.') || !matches(pattern, parts_of(name), is_folder)) continue;
      matched_ += is_folder ? 0 : 1;
      if (excludes_.match(root / name, name)) continue;
      if (is_folder) {
        walk(root, name, pattern);
      } else {
        add_file({root / name, name, false, entry.is_special}, identity);
      }
    }
    walking_.pop_back();
  }

  std::string to_;
  Patterns excludes_;
  Patterns copies_;
  std::set<std::string> seen_;
  // The folders being walked, to detect a link that leads back to one.
  std::vector<std::string> walking_;
  int64_t matched_ = 0;
};

}  // namespace

fs::path name_of_input(const std::string& given) {
  if (is_there(given)) return fs::path(given).filename();
  const std::string input = shown_name(given);
  std::string name = fs::path(input).filename();
  if (input.find('"') == std::string::npos) return name;
  name = fs::path(input.substr(input.find('"') + 1)).lexically_normal();
  const size_t quote = name.find('"');
  name.erase(0, name.rfind('/', quote) + 1);
  std::erase(name, '"');
  std::ranges::replace_if(name, [](char c) { return c == ':' || c == '/' || c == '.'; }, '_');
  return name;
}

std::vector<FoundFile> find_files(const std::vector<std::string>& words,
                                  const BatchOptions& batch) {
  Finder finder(batch);
  for (const std::string& word : words) finder.add(word);
  return std::move(finder.found);
}

}  // namespace halotile
