// Copies the files of a batch that the recipe must not touch, under the same rules as its other
// outputs: each appears whole, is entered in the ledger, and replaces only what a batch wrote.
#pragma once

#include "src/batch/batch.h"
#include "src/batch/ledger.h"
#include "src/batch/sources.h"

namespace halotile {

// What the ledger has in place of the digest of a call. An image that turned out to hold flags or
// classes has a word of its own.
inline constexpr const char* kCopyCall = "copy";
inline constexpr const char* kFlagsCall = "copy of flags";

// Returns whether an image holds flags or classes, and is a plain file that can be copied.
bool holds_flags(const Item& item, const Input& input);

struct CopyOrder {
  std::string input;
  std::string name;
  std::string call;
  bool trusts_ledger = true;
  std::function<std::string()> text;  // If set, this is written in place of the input's bytes.
};

struct Copier {
  // An image is copied with its sidecars. Returns `done` or `skipped`.
  Outcome::Status copy(const CopyOrder& order) const;

  Ledger& ledger;
  Surroundings& surroundings;
  std::filesystem::path to;
  const Options& options;
};

}  // namespace halotile
