#include "src/python/call.h"

#include <utility>

#include "core/text.h"

namespace halotile::python {

Call::Call(Options options) : options_(std::move(options)) {
  options_.stop = stop_.get_token();
  options_.on_progress = [this](const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    news_.phase = progress.phase;
    news_.share = progress.share();
  };
  options_.on_warning = [this](const Warning& warning) {
    const std::scoped_lock lock(mutex_);
    news_.warnings.push_back(printable(warning.text));
  };
}

void Call::stop() {
  stop_.request_stop();
  desk_.close();
}

void Call::use_function(UserFunction function) {
  function.call = std::bind_front(&TileDesk::hand_over, &desk_);
  function_ = std::move(function);
}

Call::News Call::take_news() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(news_, {});
}

}  // namespace halotile::python
