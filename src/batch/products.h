// Follows the files of each product that has a manifest, so that the manifest can be written last,
// and true. It is thread-safe.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

#include "src/batch/batch.h"
#include "src/batch/manifests.h"

namespace halotile {

// Returns the items of one shard, with each product's files together and its manifests last.
std::vector<const Item*> in_working_order(const Listing& listing, const BatchOptions::Shard& shard);

class Products {
 public:
  // The items are in working order, and must be begun in that order.
  explicit Products(const std::vector<const Item*>& items);

  // Takes the checksums of a result while it is still on a local disk.
  void note_result(const Item& item, const std::filesystem::path& result);
  void note_ended(const Item& item, const Outcome& outcome);

  struct Others {
    std::string digest;   // Of their outputs' sizes and times.
    bool are_old = true;  // This run has skipped them all.
  };
  // Waits for the files that come before a manifest.
  Others wait_for_others(const Item& manifest, const std::stop_token& stop);

  // Returns the manifest's text for the outputs. Throws a JobError if it vouches for one that
  // failed.
  std::string revised(const Item& manifest, const std::filesystem::path& output) const;

 private:
  struct Member {
    const Item* item;
    std::optional<Outcome::Status> status;
    bool copied = false;
    std::filesystem::path output;
    std::map<std::string, std::string> hashes;  // By algorithm.
  };

  struct Product {
    std::vector<Member> members;
    std::once_flag read;
    std::set<std::string> algorithms;  // Those that its manifests use.
  };

  Member* member_for(const Item& item);
  static std::optional<FileFacts> facts_of(const Member& member, const Mention& mention,
                                           const std::filesystem::path& manifest);

  std::map<std::string, Product> products_;
  std::mutex
      mutex_;  // Guards each member's status. The rest of a member is settled once that is set.
  std::condition_variable_any ended_;
};

}  // namespace halotile
