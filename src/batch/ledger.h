// The ledger records which outputs batches have written into a folder, and from which inputs. It
// lets a batch recognise a finished output by its size and modification time alone, even in a
// format that cannot hold a job record.
//
// Each shard has its own hidden file of JSON lines. A line is appended just before its output is
// committed, and is valid only while the file of that name still matches it.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/warning.h"
#include "io/disk/file.h"
#include "io/disk/stamp.h"
#include "src/job/record.h"

namespace halotile {

class Ledger {
 public:
  struct Entry {
    std::string call;            // The digest of the recipe and the options.
    std::vector<Stamp> sources;  // The source files, by absolute path. The input is first.
    std::vector<Stamp> files;    // The files written, relative to the folder. The output is first.
    std::string head;            // The output's first bytes.
    std::string recipe;          // The recipe with its values resolved.
    Warnings warnings;

    // The remaining fields may be missing from a stored line.
    JobIdentity identity;
    std::string surroundings;              // A digest of the possible sidecars beside the sources.
    std::vector<std::uint32_t> checksums;  // The checksums of `files`, as the batch wrote them.
    bool edited = false;                   // The files may have changed since a batch wrote them.
  };

  static constexpr std::string_view kPrefix = ".halotile-ledger";
  static std::string file_name(const std::string& suffix) {
    return fmt::format("{}{}.jsonl", kPrefix, suffix);
  }

  // Reads every ledger file in the local `folder`, which describe the outputs under `outputs`.
  // Throws a JobError if one has a newer format version.
  Ledger(std::filesystem::path folder, std::filesystem::path outputs);

  // Opens the ledger file that add() appends to. `suffix` ends its name, and identifies the shard.
  void open_for_adding(const std::string& suffix);

  // Returns the entry for the output `name`, or null. Sees only the entries that the constructor
  // read. This and the next two functions are thread-safe.
  const Entry* find(const std::string& name) const;
  bool is_as_entered(const Stamp& file) const;
  void add(const Entry& entry, bool durable);

 private:
  struct Line {
    Entry entry;
    std::string file;
  };

  void read(const std::filesystem::path& path);

  std::filesystem::path folder_;
  std::filesystem::path outputs_;
  std::unordered_map<std::string, Line> lines_;
  std::unordered_map<std::string, size_t> lines_read_;  // The number of lines read from each file.
  std::mutex mutex_;
  std::optional<File> file_;
};

}  // namespace halotile
