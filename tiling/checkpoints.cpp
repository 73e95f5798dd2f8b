#include "tiling/checkpoints.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

namespace halotile {

Checkpoints::Checkpoints(WorkFolder& folder, Journal::Contents kept, size_t passes, double interval)
    : folder_(folder), contents_(std::move(kept)), passes_(passes), interval_(interval) {}

std::filesystem::path Checkpoints::store(size_t pass, std::uint64_t bytes,
                                         const std::filesystem::path& scratch) {
  auto file = folder_.store(pass, scratch == folder_of(folder_.output()) ? "" : scratch);
  std::error_code missing;
  if (!kept(pass).empty() && std::filesystem::file_size(file, missing) != bytes) {
    kept(pass).clear();
    begin();  // Rewrite the journal before a new file can be mistaken for the old one.
  }
  return file;
}

void Checkpoints::drop_damaged(size_t pass, const BlockSink& sink) {
  Receipts sound;
  for (Receipt& receipt : kept(pass)) {
    if (receipt.block < 0 || receipt.block >= sink.layout().grid.count()) continue;
    const std::optional<std::uint32_t> found = sink.read_checksum(receipt.block);
    if (!receipt.checksum) receipt.checksum = found;
    if (receipt.checksum == found) sound.push_back(std::move(receipt));
  }
  kept(pass) = std::move(sound);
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

double Checkpoints::seconds_until_due() const {
  constexpr double kLongestInterval = 30;
  return std::clamp(since_start_.seconds() / 40, interval_, kLongestInterval) -
         since_last_.seconds();
}

Checkpoints::Sink::Sink(Checkpoints& owner, size_t pass, BlockSink& inner)
    : owner_(owner), pass_(pass), inner_(inner) {
  if (!owner.kept(pass).empty()) done_.resize(inner.layout().grid.count());
  for (const Receipt& receipt : owner.kept(pass)) done_.at(receipt.block) = true;
  enterer_ = std::jthread([this](const std::stop_token& stop) { enter_at_intervals(stop); });
}

Checkpoints::Sink::~Sink() {
  try {
    flush();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

void Checkpoints::Sink::enter_at_intervals(const std::stop_token& stop) {
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!failure_) {
    const std::chrono::duration<double> rest(owner_.seconds_until_due());
    never.wait_for(lock, stop, rest, [] { return false; });
    if (stop.stop_requested()) return;
    owner_.since_last_.lap();
    lock.unlock();
    enter();
    lock.lock();
  }
}

void Checkpoints::Sink::enter() try {
  std::unique_lock lock(mutex_);
  const Receipts receipts = std::exchange(pending_, {});
  if (receipts.empty() || failure_) return;
  lock.unlock();
  inner_.sync();
  owner_.journal().append(pass_, receipts);
} catch (...) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::current_exception();
}

void Checkpoints::Sink::encode(Block& block) {
  inner_.encode(block);
  const int64_t index = layout().grid.index_of(block.pixels.rect);
  block.checksum = inner_.read_checksum(index).value_or(block.checksum);
}

void Checkpoints::Sink::write(const Block& block) {
  inner_.write(block);
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  pending_.push_back(
      {layout().grid.index_of(block.pixels.rect), inner_.place_of(block), block.checksum});
}

void Checkpoints::Sink::flush() {
  enterer_ = {};
  if (owner_.since_start_.seconds() > owner_.interval_ || owner_.journal_) enter();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace halotile
