#include "src/batch/inputs.h"

#include <fmt/ranges.h>

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/file.h"
#include "io/disk/name_list.h"
#include "io/disk/names.h"
#include "io/formats/file_kinds.h"
#include "src/survey/survey.h"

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
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : real;
}

// Returns the file name on which to base an input's output. The input may also be a URL, or a part
// of a file such as NETCDF:"a.nc":sst.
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

class Lister {
 public:
  explicit Lister(const BatchOptions& batch) : to_(identity_of(batch.to)) {
    for (const std::string& pattern : batch.excludes) {
      excludes_.emplace_back(fs::path(pattern).is_absolute(), parts_of(pattern));
      if (excludes_.back().second.empty()) throw UsageError("--exclude: give a pattern");
    }
  }

  void add(const std::string& word) {
    if (!word.starts_with('@') || is_there(word)) return add_path(word);
    const fs::path list = word.substr(1);
    for (const std::string& line : read_name_list(list == "-" ? "/dev/stdin" : list)) {
      // Also look beside the list, so that a list which was moved with its files still works.
      const fs::path beside = list.parent_path() / line;
      add_path(!is_there(line) && is_there(beside) ? beside.string() : line);
    }
  }

  Listing listing;

 private:
  // Returns whether an --exclude pattern matches. A relative pattern may start at any folder in
  // `name`.
  bool is_excluded(const fs::path& input, const fs::path& name) const {
    if (excludes_.empty()) return false;
    const std::vector<std::string> own = parts_of(name);
    return std::ranges::any_of(excludes_, [&](const auto& exclude) {
      const auto& [absolute, pattern] = exclude;
      if (absolute) return matches(pattern, parts_of(fs::absolute(input).lexically_normal()));
      for (size_t first = 0; first < own.size(); ++first) {
        if (matches(pattern, Parts(own).subspan(first))) return true;
      }
      return pattern.size() > 1 && matches(pattern, parts_of(input));
    });
  }

  void add_file(const std::string& input, const fs::path& name) {
    if (seen_.insert(identity_of(folder_of(input)) / fs::path(input).filename()).second) {
      listing.items.push_back({input, name});
    }
  }

  void add_path(const std::string& word) {
    std::error_code error;
    if (fs::is_directory(word, error)) {
      if (identity_of(word) == to_) {
        throw UsageError("--to: {} is an input, and its outputs would become inputs too", word);
      }
      walk(word, {}, {});
    } else if (has_wildcard(word) && !is_there(word) && !is_beyond_disk(word) && !is_remote(word) &&
               word.find('"') == std::string::npos) {
      add_glob(word);
    } else if (is_sidecar(word)) {
      ++listing.ignored;  // A shell's expansion of * includes sidecars.
    } else if (!is_excluded(word, word)) {
      add_file(word, name_of_input(word));
    }
  }

  // Adds the files that match `glob`. The outputs keep the folder tree from the first wildcard on.
  void add_glob(const fs::path& glob) {
    fs::path root;
    fs::path pattern;
    for (const fs::path& part : glob) {
      const bool is_plain = pattern.empty() && (!has_wildcard(part) || is_there(root / part));
      (is_plain ? root : pattern) /= part;
    }
    const int64_t before = matched_;
    if (is_there(root / ".")) walk(root, {}, parts_of(pattern));
    if (matched_ == before)
      throw UsageError("{}: no file has that name or matches it", glob.string());
  }

  void walk(const fs::path& root, const fs::path& within, const std::vector<std::string>& pattern) {
    const fs::path folder = root / within / ".";
    const std::string identity = identity_of(folder);
    if (!within.empty() && (identity == to_ || std::ranges::count(walking_, identity) > 0)) return;
    std::error_code error;
    std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), {});
    // List an unreadable folder as an input, so that it is reported as a failure.
    if (error) return add_file(root / within, within.empty() ? root.filename() : within);
    std::ranges::sort(entries);

    walking_.push_back(identity);
    for (const fs::directory_entry& entry : entries) {
      const fs::path name = within / entry.path().filename();
      const bool is_folder = entry.is_directory(error);
      if (name.filename().native().starts_with('.') ||
          !matches(pattern, parts_of(name), is_folder)) {
        continue;
      }
      matched_ += is_folder ? 0 : 1;
      if (is_excluded(root / name, name)) continue;
      if (is_folder) {
        walk(root, name, pattern);
      } else if (entry.is_other(error) || !is_meant_as_image(root / name)) {
        ++listing.ignored;
      } else if (seen_.insert(identity / name.filename()).second) {
        listing.items.push_back({root / name, name});
      }
    }
    walking_.pop_back();
  }

  std::string to_;
  // Whether each pattern is absolute, and its parts.
  std::vector<std::pair<bool, std::vector<std::string>>> excludes_;
  std::set<std::string> seen_;
  // The folders being walked, to detect a link that leads back to one.
  std::vector<std::string> walking_;
  int64_t matched_ = 0;
};

// Returns the files that `input` reads, including the sources of a local VRT or tile index. If it
// cannot be opened, returns only `input`.
std::vector<std::string> files_behind(const std::string& input) try {
  const bool has_sources = input.ends_with(".vrt") || input.starts_with("GTI:") ||
                           fs::path(input).filename().native().find(".gti") != std::string::npos;
  return has_sources && !is_remote(input) ? open_input(input, {}).files : std::vector{input};
} catch (const Error&) {
  return {input};
}

// A camera may save one shot twice, as in IMG_1.DNG and IMG_1.HEIC. If both would get one name,
// such a file keeps its own extension within it.
void tell_pairs_apart(std::vector<Item>& items) {
  std::map<std::string, std::set<std::string>> extensions;  // Of the inputs, for each output.
  for (const Item& item : items)
    extensions[item.name].insert(name_of_input(item.input).extension());
  for (Item& item : items) {
    const std::string own = name_of_input(item.input).extension();
    const Format* format = format_with_extension(own);
    if (extensions[item.name].size() < 2 || format == nullptr || format->reading.open == nullptr)
      continue;
    fs::path name = item.name;
    item.name = name.replace_extension(own + name.extension().string());
  }
}

void refuse_clashes(const Listing& listing, const fs::path& to, bool overwrite) {
  constexpr size_t kMostNamed = 10;
  std::vector<std::string> clashes;
  const std::vector<Item>& items = listing.items;
  for (size_t i = 1; i < items.size(); ++i) {
    if (items[i].name != items[i - 1].name) continue;
    clashes.push_back(printable(fmt::format("{} and {} would both become {}", items[i - 1].input,
                                            items[i].input, (to / items[i].name).string())));
  }
  if (!clashes.empty()) {
    throw UsageError(
        "batch: {} would be written twice; give a folder or a quoted glob, whose tree is kept, or "
        "--exclude some:\n  {}",
        counted(std::ssize(clashes), "output"),
        fmt::join(std::span(clashes).first(std::min(clashes.size(), kMostNamed)), "\n  "));
  }

  std::set<std::pair<dev_t, ino_t>> inputs;
  for (const Item& item : items) {
    for (const std::string& file : overwrite ? files_behind(item.input) : std::vector{item.input}) {
      if (const auto node = node_of(file_on_disk(file))) inputs.insert(*node);
    }
  }
  for (const Item& item : items) {
    if (const auto node = node_of(to / item.name); node && inputs.contains(*node)) {
      throw UsageError("{}: the output is an input, which is never changed; give another --to",
                       (to / item.name).string());
    }
  }
}

}  // namespace

std::vector<Chain> usual_chains(const Recipe& recipe) try {
  const ImageShape shape{{64, 64}, 1, PixelType::uint8};
  Survey blind(shape);
  return make_chains(recipe.settled(blind).make_stages(shape), shape, {});
} catch (const Error&) {
  return {};
}

Listing list_inputs(const std::vector<std::string>& words, const Recipe& recipe,
                    const BatchOptions& batch, const OutputOptions& output) {
  Lister lister(batch);
  for (const std::string& word : words) lister.add(word);
  Listing listing = std::move(lister.listing);
  if (listing.items.empty()) throw UsageError("batch: there is no image among the inputs");

  const std::vector<Chain> chains = usual_chains(recipe);
  const ImageShape result =
      chains.empty() ? ImageShape{.type = PixelType::uint8} : chains.back().output();
  const ExtensionRule rule{batch.extension, output.format, recipe.points().has_value(),
                           !output.depth && is_float(output.type.value_or(result.type)),
                           result.derived};
  std::map<std::string, std::string> extensions;
  for (Item& item : listing.items) {
    fs::path name = item.name;
    const auto [known, is_new] = extensions.try_emplace(name.extension());
    if (is_new) known->second = rule.for_output_of(known->first);
    const bool is_number = known->first.find_first_not_of(".0123456789") == std::string::npos;
    item.name = is_number ? name += known->second : name.replace_extension(known->second);
  }
  tell_pairs_apart(listing.items);
  std::ranges::sort(listing.items, {},
                    [](const Item& item) { return std::tie(item.name, item.input); });
  refuse_clashes(listing, batch.to, output.overwrite);
  return listing;
}

}  // namespace halotile
