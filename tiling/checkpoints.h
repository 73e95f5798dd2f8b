// Maintains a job's journal, so that the job can resume after a crash.
//
// A block is recorded in the journal only after the file that holds it has been synced. A
// background thread does this at intervals of a fortieth of the elapsed time, so a short job writes
// no journal and a long job loses little work.
#pragma once

#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "core/stopwatch.h"
#include "io/disk/journal.h"
#include "io/disk/work_folder.h"

namespace halotile {

class Checkpoints {
 public:
  static constexpr double kUsualInterval = 0.25;  // Seconds.

  // When resuming, `kept` holds the earlier run's receipts (its records of written blocks). At
  // least `interval` seconds pass between checkpoints.
  Checkpoints(WorkFolder& folder, Journal::Contents kept, size_t passes, double interval);

  WorkFolder& folder() const { return folder_; }
  size_t last_pass() const { return passes_ - 1; }

  // Returns the earlier run's receipts for `pass`. Before begin(), the caller must remove the
  // receipts of any blocks that no longer exist.
  Receipts& kept(size_t pass) { return contents_.passes[pass]; }
  // Returns the path of the file for a pass's store. If that file is missing or is not `bytes`
  // long, the pass's receipts are dropped.
  std::filesystem::path store(size_t pass, std::uint64_t bytes,
                              const std::filesystem::path& scratch);
  // Drops the receipts of blocks whose data in `sink`'s scratch space no longer matches the
  // recorded checksum.
  void drop_damaged(size_t pass, const BlockSink& sink);
  void begin();

  // Wraps a pass's sink, and records the blocks written to it in the journal.
  class Sink final : public BlockSink {
   public:
    Sink(Checkpoints& owner, size_t pass, BlockSink& inner);
    // Records what it still can, so that a failed job keeps its progress.
    ~Sink() override;
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;

    const BlockLayout& layout() const override { return inner_.layout(); }
    bool has(int64_t block) const override { return !done_.empty() && done_[block]; }
    void encode(Block& block) override;
    void write(const Block& block) override;

    // Records the remaining blocks, if the job has run long enough to need a journal.
    void flush();

   private:
    void enter_at_intervals(const std::stop_token& stop);
    void enter();

    Checkpoints& owner_;
    size_t pass_;
    BlockSink& inner_;
    std::vector<bool> done_;
    std::mutex mutex_;
    Receipts pending_;
    // The first sync or journal error. Nothing is recorded after it, because a later sync may
    // report success even though data was lost.
    std::exception_ptr failure_;
    std::jthread enterer_;
  };

 private:
  double seconds_until_due() const;
  Journal& journal();

  WorkFolder& folder_;
  Journal::Contents contents_;
  std::optional<Journal> journal_;
  size_t passes_;
  double interval_;
  Stopwatch since_start_;
  Stopwatch since_last_;
};

}  // namespace halotile
