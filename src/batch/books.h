// The place of a batch's ledger and report. For a local --to folder, that is the folder itself. An
// object cannot be appended to, so for a bucket they are kept on a disk and uploaded now and then.
#pragma once

#include "core/stopwatch.h"
#include "io/disk/work_folder.h"
#include "src/batch/batch.h"

namespace halotile {

class Books {
 public:
  // Fetches a bucket's ledgers. `suffix` identifies the shard.
  Books(std::filesystem::path to, std::string suffix, const Options& options);

  const std::filesystem::path& folder() const { return copy_ ? copy_->path() : to_; }

  void upload();
  void upload_if_due() noexcept;
  // Lets the local copy go. Until then it outlives the process, with what was not yet uploaded.
  void close();

 private:
  void fetch_ledgers();

  std::filesystem::path to_;
  std::string suffix_;
  std::optional<WorkFolder> copy_;
  Stopwatch watch_;
  double next_upload_ = 0;  // In seconds on `watch_`.
};

}  // namespace halotile
