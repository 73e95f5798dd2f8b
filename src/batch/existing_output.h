// Decides whether a batch may keep or replace a file that already has an output's name.
#pragma once

#include <stop_token>

#include "io/disk/checksum.h"
#include "src/batch/ledger.h"
#include "src/batch/sources.h"

namespace halotile {

// Records a new result's files in `entry`, just before the commit. The folder of `result` must hold
// only the result and its sidecars.
void describe_new_files(Ledger::Entry& entry, const std::string& name,
                        const std::filesystem::path& result, const CheckedRange& known);

// Records an existing output's files in `entry`, taking the list of sidecars and the checksums from
// the `earlier` entry, if there is one.
void describe_kept_files(Ledger::Entry& entry, const std::string& name,
                         const std::filesystem::path& output, const Ledger::Entry* earlier);

// Takes the sizes and times of the entry's files anew. An upload gives a file another time.
void restamp(Ledger::Entry& entry, const std::filesystem::path& to);

// Begins an entry for an output that is made from the `versions` of `input` and its other files.
Ledger::Entry entry_for(const std::string& call, const std::string& input,
                        const std::vector<FileVersion>& versions, Surroundings& surroundings);

// Returns whether the input, the call and the output all still match `entry`. Opens no file.
bool is_current(const Ledger& ledger, const Ledger::Entry& entry, const std::string& input,
                const std::string& call, Surroundings& surroundings);

struct ExistingOutput {
  enum class Kind : std::uint8_t { vacant, finished, outdated, foreign };

  Kind kind = Kind::vacant;
  std::string recipe;   // If `finished`: the recipe that made the output.
  std::string why;      // If `foreign`: the reason, worded to follow "it exists already, and".
  bool edited = false;  // If `finished`: the file may have changed since a batch wrote it.
};

// Classifies an output that is not known to be current, which may mean reading the whole file.
// `wanted` holds the call, the sources and the identity of the job that would write it.
ExistingOutput inspect_output(const Ledger& ledger, const std::string& name,
                              const std::string& output, const Ledger::Entry& wanted, bool vectors,
                              const std::stop_token& stop);

// The same for a copy, which has no record of its own.
ExistingOutput inspect_copy(const Ledger& ledger, const std::string& name,
                            const std::string& output, const Ledger::Entry& wanted,
                            const std::stop_token& stop);

[[noreturn]] void throw_foreign(const std::string& output, const ExistingOutput& existing);

}  // namespace halotile
