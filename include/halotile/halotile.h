// halotile as a library: restores and analyses images too large for memory.
//
//     const halotile::Summary done = halotile::run("denoise ! edges", "scene.tif", "edges.tif");
//
// Threads may call it at once. It installs no signal handler, and leaves GDAL's global settings as
// they are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace halotile {
inline namespace v1 {

// A message is one sentence that names the file or option, the cause and any way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The call is wrong, and would be on any machine.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The call is sound, but a file, a budget or a device let it down.
class JobError : public Error {
 public:
  using Error::Error;
};

// Options::stop was requested. The same call goes on from where a long job was.
class Interrupted : public Error {
 public:
  using Error::Error;
};

inline namespace literals {
constexpr std::size_t operator""_MiB(unsigned long long count) { return count << 20U; }
constexpr std::size_t operator""_GiB(unsigned long long count) { return count << 30U; }
}  // namespace literals

// Later releases add members only at the end. Zero leaves a choice to halotile.
struct Options {
  std::string device = "auto";  // Or "cpu", "gpu", "gpu:0,gpu:1", "cpu,gpu".
  std::size_t memory = 0;       // A cap on halotile's own buffers, in bytes.
  int threads = 0;
  bool overwrite = false;
  std::vector<std::string> flags{};  // Any other job options, as in {"--format", "COG"}.
  std::stop_token stop{};
  // A job has one phase or a few, and `share` goes up to 1 in each. Any of the job's threads may
  // call this, one at a time. What it throws ends the job, and comes out of run().
  std::function<void(std::string_view phase, double share)> on_progress{};
};

struct Summary {
  std::string recipe;  // With every value that was chosen.
  std::string device;
  std::int64_t width = 0;
  std::int64_t height = 0;
  double seconds = 0;
  std::vector<std::string> warnings;
  std::string json;  // All that the program's --json prints.
};

// Does what `halotile run RECIPE IN OUT` does. If it throws, nothing new is under the output's
// name.
Summary run(const std::string& recipe, const std::string& input, const std::string& output,
            const Options& options = {});

// Such as "0.1.0".
std::string version();

}  // namespace v1
}  // namespace halotile

#pragma GCC visibility pop
