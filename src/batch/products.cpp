#include "src/batch/products.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/anywhere.h"
#include "io/disk/hash.h"

namespace halotile {
namespace {

void add_algorithms(const std::string& manifest, std::set<std::string>& algorithms) try {
  for (const Mention& mention : mentions_in(manifest, read_text_file(manifest))) {
    if (!mention.algorithm.empty()) algorithms.insert(mention.algorithm);
  }
} catch (const JobError&) {  // NOLINT(bugprone-empty-catch): the manifest fails in its turn.
}

}  // namespace

std::vector<const Item*> in_working_order(const Listing& listing,
                                          const BatchOptions::Shard& shard) {
  std::vector<std::vector<const Item*>> units;
  std::map<std::string, size_t> places;
  for (const Item& item : listing.items) {
    const size_t place = item.product.empty()
                             ? units.size()
                             : places.try_emplace(item.product, units.size()).first->second;
    units.resize(std::max(units.size(), place + 1));
    units[place].push_back(&item);
  }
  std::vector<const Item*> items;
  for (int64_t i = 0; i < std::ssize(units); ++i) {
    if ((i + 1 - shard.index) % shard.count != 0) continue;
    std::ranges::stable_sort(units[i], {}, [](const Item* item) {
      return item->role == Item::Role::manifest ? manifest_rank(item->input) : 0;
    });
    items.insert(items.end(), units[i].begin(), units[i].end());
  }
  return items;
}

Products::Products(const std::vector<const Item*>& items) {
  for (const Item* item : items) {
    if (item->role == Item::Role::manifest) products_[item->product];
  }
  for (const Item* item : items) {
    if (products_.contains(item->product)) products_[item->product].members.push_back({item});
  }
}

Products::Member* Products::member_for(const Item& item) {
  const auto product = products_.find(item.product);
  if (product == products_.end()) return nullptr;
  return &*std::ranges::find(product->second.members, &item, &Member::item);
}

void Products::note_result(const Item& item, const std::filesystem::path& result) {
  Member* member = member_for(item);
  if (member == nullptr || std::filesystem::is_directory(result)) return;
  Product& product = products_.at(item.product);
  try {
    std::call_once(product.read, [&] {
      for (const Member& other : product.members) {
        if (other.item->role == Item::Role::manifest)
          add_algorithms(other.item->input, product.algorithms);
      }
    });
    for (const std::string& algorithm : product.algorithms)
      member->hashes[algorithm] = hash_of_file(result, algorithm);
  } catch (const JobError&) {  // NOLINT(bugprone-empty-catch): the manifest fails in its turn.
  }
}

void Products::note_ended(const Item& item, const Outcome& outcome) {
  Member* member = member_for(item);
  if (member == nullptr) return;
  const std::scoped_lock lock(mutex_);
  member->copied = outcome.copied && item.role != Item::Role::manifest;
  member->output = outcome.output;
  member->status = outcome.status;
  if (outcome.status != Outcome::Status::done) member->hashes.clear();
  ended_.notify_all();
}

Products::Others Products::wait_for_others(const Item& manifest, const std::stop_token& stop) {
  const std::span earlier(products_.at(manifest.product).members.data(), member_for(manifest));
  {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, stop, [&] {
      return std::ranges::all_of(earlier,
                                 [](const Member& member) { return member.status.has_value(); });
    });
  }
  throw_if_stopped(stop);
  std::string all;
  bool are_old = true;
  for (const Member& member : earlier) {
    const Stamp stamp = stamp_anywhere(member.output);
    all += fmt::format("{} {} {}\n", member.item->name, stamp.bytes, stamp.modified);
    are_old = are_old && member.status == Outcome::Status::skipped;
  }
  return {digest(all), are_old};
}

std::optional<FileFacts> Products::facts_of(const Member& member, const Mention& mention,
                                            const std::filesystem::path& manifest) {
  const bool vouches = mention.has_size || !mention.algorithm.empty();
  if (member.status == Outcome::Status::failed && vouches)
    throw JobError("{}: it is not written, since it lists {}, which failed", manifest.string(),
                   member.item->input);
  const bool is_renamed =
      member.output.filename() != std::filesystem::path(member.item->input).filename();
  if (member.copied || member.status == Outcome::Status::failed || !(vouches || is_renamed))
    return std::nullopt;

  FileFacts facts{mention.href, stamp_anywhere(member.output).bytes};
  const std::filesystem::path way = member.output.lexically_relative(manifest.parent_path());
  if (plain_path(mention.href) != way)
    facts.href = (mention.href.starts_with("./") ? "./" : "") + way.native();
  if (member.hashes.contains(mention.algorithm)) {
    facts.hash = member.hashes.at(mention.algorithm);
  } else if (!mention.algorithm.empty()) {
    facts.hash = hash_of_file(member.output, mention.algorithm);
  }
  return facts;
}

std::string Products::revised(const Item& manifest, const std::filesystem::path& output) const {
  std::map<std::string, const Member*> by_path;
  for (const Member& member : products_.at(manifest.product).members) {
    if (member.item == &manifest) break;
    by_path[plain_path(member.item->input)] = &member;
  }
  return revise_manifest(
      manifest.input, read_text_file(manifest.input), [&](const Mention& mention) {
        const auto found = by_path.find(path_behind(manifest.input, mention.href));
        return found != by_path.end() ? facts_of(*found->second, mention, output) : std::nullopt;
      });
}

}  // namespace halotile
