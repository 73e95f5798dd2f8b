// What a batch may do about the file that it finds under an output's name.
#pragma once

#include <stop_token>

#include "io/input.h"
#include "src/batch/ledger.h"

namespace halotile {

// For an entry, and taken before any pixel is read.
std::vector<Stamp> stamps_of_sources(const Input& input);

// Enters a result that lies at `result`, and its sidecars if it has that folder to itself.
void describe_files(Ledger::Entry& entry, const std::string& name,
                    const std::filesystem::path& result, bool has_folder_to_itself);

// Whether the input, the call and the output are all as the ledger says. It opens no file.
bool is_current(const Ledger& ledger, const Ledger::Entry& entry, const std::string& input,
                const std::string& call);

struct Verdict {
  enum class Kind : std::uint8_t { vacant, finished, outdated, foreign };

  Kind kind = Kind::vacant;
  std::string recipe;  // Of one that is finished.
  std::string why;     // Of one that is foreign, to follow "it exists already, and".
};

// For an output that is not known to be current. It may read all of it.
Verdict judge(const Ledger& ledger, const std::string& name, const std::string& output,
              const std::string& input, const std::string& call, const std::string& fingerprint,
              bool points, const std::stop_token& stop);

}  // namespace halotile
