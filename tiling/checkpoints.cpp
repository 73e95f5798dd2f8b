#include "tiling/checkpoints.h"

#include <algorithm>
#include <utility>

namespace halotile {

Checkpoints::Checkpoints(WorkFolder& folder, Journal::Contents kept, size_t passes, double shortest)
    : folder_(folder), contents_(std::move(kept)), passes_(passes), shortest_(shortest) {}

std::filesystem::path Checkpoints::store(size_t pass, std::uint64_t bytes,
                                         const std::filesystem::path& scratch) {
  auto file = folder_.store(pass, scratch == folder_of(folder_.output()) ? "" : scratch);
  std::error_code missing;
  if (!kept(pass).empty() && std::filesystem::file_size(file, missing) != bytes) {
    kept(pass).clear();
    begin();  // Before a new file can pass for the old one.
  }
  return file;
}

void Checkpoints::begin() {
  journal_.reset();
  if (is_there(folder_.journal())) journal();
}

Journal& Checkpoints::journal() {
  if (!journal_) {
    journal_.emplace(folder_.journal(), contents_, folder_.output());
    folder_.keep(true);
  }
  return *journal_;
}

bool Checkpoints::is_due() const {
  constexpr double kLongestInterval = 30;
  return since_last_.seconds() >=
         std::clamp(since_start_.seconds() / 40, shortest_, kLongestInterval);
}

Checkpoints::Sink::Sink(Checkpoints& owner, size_t pass, BlockSink& inner)
    : owner_(owner), pass_(pass), inner_(inner) {
  if (!owner.kept(pass).empty()) done_.resize(inner.layout().grid.count());
  for (const Receipt& receipt : owner.kept(pass)) done_.at(receipt.block) = true;
}

Checkpoints::Sink::~Sink() {
  try {
    flush();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

void Checkpoints::Sink::enter(const Receipts& receipts) {
  inner_.sync();
  owner_.journal().append(pass_, receipts);
}

void Checkpoints::Sink::write(const Block& block) {
  inner_.write(block);
  pending_.push_back({layout().grid.index_of(block.pixels.rect), inner_.place_of(block)});
  if (!owner_.is_due()) return;
  if (entering_.valid()) {
    if (entering_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    // After a failed sync, a later one may report success for what was lost.
    Receipts held = std::exchange(pending_, {});
    entering_.get();
    pending_ = std::move(held);
  }
  owner_.since_last_.lap();
  entering_ = std::async(std::launch::async, &Sink::enter, this, std::exchange(pending_, {}));
}

void Checkpoints::Sink::flush() {
  const Receipts rest = std::exchange(pending_, {});
  if (entering_.valid()) entering_.get();
  if (!rest.empty() && (owner_.journal_ || owner_.is_due())) enter(rest);
}

}  // namespace halotile
