// The state of one call from Python. A worker thread runs the job while the calling thread polls
// for news, so that no Python code runs on halotile's threads and Ctrl-C still works.
#pragma once

#include <mutex>

#include "src/job/options.h"
#include "src/python/tile_desk.h"

namespace halotile::python {

class Call {
 public:
  struct News {
    std::string phase;  // Empty if there has been no progress since the last news.
    double share = 0;
    std::vector<std::string> warnings;
  };

  explicit Call(Options options);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  const Options& options() const { return options_; }
  void stop();
  News take_news();

  // From now on, jobs apply a Python function in place of a recipe. Its tiles come to the desk.
  void use_function(UserFunction function);
  const std::optional<UserFunction>& function() const { return function_; }
  TileDesk& desk() { return desk_; }

 private:
  Options options_;
  std::stop_source stop_;
  std::mutex mutex_;
  News news_;
  std::optional<UserFunction> function_;
  TileDesk desk_;
};

}  // namespace halotile::python
