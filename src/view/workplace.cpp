#include "src/view/workplace.h"

#include "core/bytes.h"
#include "src/view/kept_chunks.h"

namespace halotile::view {
namespace {

// The memory is divided into this many equal parts: one for each queue, one for the two caches, and
// one for the tiles that are being painted and sent.
constexpr size_t kQueues = 3;
constexpr size_t kParts = kQueues + 2;
// A cache of this size holds over ten screens of a colour image.
constexpr size_t kLargestCache = 512_MiB;

Session session_for_many_jobs(const Options& options) {
  Session session(options);
  session.devices().keep_lanes(session.memory());
  return session;
}

size_t part_of(const Session& session) { return session.memory_share() / kParts; }
size_t cache_of(const Session& session) { return std::min(part_of(session) / 2, kLargestCache); }

}  // namespace

void WorkQueue::run(const std::stop_token& stop, const std::function<void(Session&)>& work) {
  std::unique_lock lock(mutex_);
  const auto place = waiting_.insert(waiting_.end(), stop);
  turn_.wait(lock, stop, [&] { return place == waiting_.begin(); });
  lock.unlock();
  const std::shared_ptr<void> leaver(nullptr, [&](void* /*nothing*/) {
    const std::scoped_lock again(mutex_);
    waiting_.erase(place);
    turn_.notify_all();
  });
  throw_if_stopped(stop);

  Options options = whole_.options();
  options.stop = stop;
  const auto run_within = [&](size_t memory) {
    Session session(whole_, options, memory);
    work(session);
  };
  try {
    const std::shared_lock beside_others(pool_);
    return run_within(memory_);
  } catch (const MemoryShortage&) {  // NOLINT(bugprone-empty-catch)
  }
  try {
    const std::unique_lock alone(pool_);
    run_within(kQueues * memory_);
  } catch (const MemoryShortage& shortage) {
    // The amount has a margin, since a later piece of work may need more than this one.
    whole_.memory().check(3 * kParts * shortage.bytes / (2 * kQueues), "view");
    throw;
  }
}

Workplace::Workplace(std::string path, const Recipe& recipe, const Options& options)
    : path_(std::move(path)),
      session_(session_for_many_jobs(options)),
      chunks_(cache_of(session_)),
      tiles_(cache_of(session_)),
      reading_(session_, part_of(session_), pool_),
      surveying_(session_, part_of(session_), pool_),
      rendering_(session_, part_of(session_), pool_) {
  surveying_.run(options.stop, [&](Session& session) {
    BoundRecipe blind = bind_blind(session, recipe, opened_for(recipe));
    examine(session, blind);
    input_ = blind.input;
  });
}

Input Workplace::opened_for(const Recipe& recipe) {
  const InputOptions reading = reading_for(recipe, session_.options().input);
  const std::string way = fmt::format("{} {}", reading.takes_intensity, recipe.picks_values());
  const std::scoped_lock lock(mutex_);
  if (const auto found = opened_.find(way); found != opened_.end()) return found->second;
  Input input = open_for(recipe, path_, session_.options().input);
  input.to_verify.clear();  // That would read the whole file for each tile.
  for (size_t layer = 0; auto& reader : input.layers.readers)
    reader = keeping_chunks(reader, chunks_, fmt::format("{} {}", way, layer++));
  return opened_[way] = input;
}

}  // namespace halotile::view
