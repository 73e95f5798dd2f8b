#include "src/job/session.h"

#include "core/machine.h"

namespace halotile {

Session::Session(Options options, std::optional<BatchShape> batch)
    : options_(std::move(options)),
      threads_(options_.threads.value_or(usable_cores())),
      can_measure_(!batch) {
  options_.validate();
  shared_ = std::make_shared<Shared>(options_, batch);
}

Session::Session(Session& parent, Options options, size_t memory)
    : options_(std::move(options)),
      threads_(options_.threads.value_or(parent.threads_)),
      shared_(parent.shared_),
      share_(std::min(memory, parent.share_)) {}

Devices Session::choose_devices(const Demand& demand) {
  return options_.device == "cpu" ? Devices{} : devices().choose(demand);
}

void Session::measure_process() {
  if (can_measure_) memory().measure_process();
}

void Session::check_memory(size_t bytes, const std::string& subject) const {
  shared_->memory.check(bytes, subject);
  if (bytes > share_) throw ShareTooSmall(bytes);
  note_need(bytes);
}

size_t Session::note_need(size_t bytes) const {
  return on_spare_memory ? on_spare_memory(memory_share() - std::min(memory_share(), bytes)) : 0;
}

void Session::warn(const Warning& warning, Warnings& list) const {
  list.push_back(warning);
  if (options_.on_warning) options_.on_warning(warning);
}

}  // namespace halotile
