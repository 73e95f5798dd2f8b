// Describes the files that an output was made from, for the ledger.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "io/read/input.h"

namespace halotile {

// Returns a name for `input` that does not depend on the working directory, or on an access token
// in a URL's query.
std::string source_name(const std::string& input);

// Returns the stamp of the input, then those of its other files on a disk or in a bucket.
std::vector<Stamp> stamps_of_sources(const std::string& name,
                                     const std::vector<FileVersion>& versions);

// Returns whether `input` is the first of `sources` and none of them has changed. Opens no file.
bool are_as_stamped(const std::vector<Stamp>& sources, const std::string& input);

// Detects whether an input may have gained a sidecar file. Lists each folder only once, and is
// thread-safe.
class Surroundings {
 public:
  // Returns a digest of the possible sidecars in the folders of all the `sources`, or "" if a
  // bucket does not list one.
  std::string of(const std::vector<Stamp>& sources);

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> by_folder_;
};

}  // namespace halotile
