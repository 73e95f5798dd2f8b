#include "src/python/call.h"

#include <utility>

#include "core/text.h"
#include "src/cli/flags.h"

namespace halotile::python {

Call::Call(std::vector<std::string> words) : options_(cli::parse_job_options(std::move(words))) {
  options_.stop = stop_.get_token();
  options_.on_progress = [this](const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    news_.phase = progress.phase;
    news_.share = progress.share();
  };
  options_.on_warning = [this](const std::string& text) {
    const std::scoped_lock lock(mutex_);
    news_.warnings.push_back(printable(text));
  };
}

Call::News Call::take_news() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(news_, {});
}

}  // namespace halotile::python
