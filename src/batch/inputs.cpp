#include "src/batch/inputs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "io/formats/file_kinds.h"
#include "src/batch/finder.h"
#include "src/batch/sorting.h"
#include "src/survey/survey.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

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
    if (extensions[item.name].size() < 2 || item.role != Item::Role::image || format == nullptr ||
        format->reading.open == nullptr)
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
  std::set<std::string> objects;
  for (const Item& item : items) {
    for (const std::string& file : overwrite ? files_behind(item.input) : std::vector{item.input}) {
      if (const auto node = node_of(file_on_disk(file))) inputs.insert(*node);
      if (is_in_bucket(file)) objects.insert(bucket_path(file));
    }
  }
  for (const Item& item : items) {
    const auto node = node_of(to / item.name);
    if (is_in_bucket(to) ? objects.contains(bucket_path(to / item.name))
                         : node && inputs.contains(*node)) {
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
                    const BatchOptions& batch, const Options& options) {
  const OutputOptions& output = options.output;
  const std::shared_ptr<BucketAccess> buckets = BucketAccess::shared();
  Listing listing = sort_files(find_files(words, batch), batch);
  if (listing.items.empty()) throw UsageError("batch: there is no image among the inputs");

  const std::vector<Chain> chains = usual_chains(recipe);
  const ImageShape result =
      chains.empty() ? ImageShape{.type = PixelType::uint8} : chains.back().output();
  const ExtensionRule rule{
      batch.extension,   output.format,
      recipe.geometry(), !output.depth && is_float(output.type.value_or(result.type)),
      result.derived,    !options.input.variable.empty()};
  const bool keeps_formats =
      rule.given.empty() && rule.format.empty() && !rule.vectors && result.storage == nullptr;
  std::map<std::string, std::string> extensions;
  for (Item& item : listing.items) {
    if (item.role != Item::Role::image) continue;
    if (keeps_formats) item.format = driver_by_header(item.input);
    if (!item.format.empty()) continue;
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
