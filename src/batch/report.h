// Writes halotile-report.jsonl, which gets a line of JSON as each input of the latest run ends.
#pragma once

#include "io/disk/file.h"
#include "src/batch/batch.h"

namespace halotile {

const char* name_of(Outcome::Status status);

// Returns what sets the names of a shard's files apart, such as "-3-of-8".
std::string suffix_of(const std::optional<BatchOptions::Shard>& shard);

// Replaces the reports of shards 1 to `count` by one.
void merge_reports(const std::filesystem::path& to, int64_t count);

class Report {
 public:
  static std::string file_name(const std::string& suffix) {
    return "halotile-report" + suffix + ".jsonl";
  }

  // Locks and empties the file. Throws a JobError if another batch is writing it.
  explicit Report(const std::filesystem::path& path);

  void add(const Outcome& outcome) const;
  void sync() const { file_.sync(); }

 private:
  File file_;
};

}  // namespace halotile
