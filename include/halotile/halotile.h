// halotile as a library: restores and analyses images too large for memory.
//
//     const halotile::Summary done = halotile::run("denoise ! edges", "scene.tif", "edges.tif");
//
// Several threads may call run() at the same time. The library installs no signal handlers, and
// does not change GDAL's global settings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace halotile {
inline namespace v1 {

// The base class of halotile's exceptions. Each message is one sentence that names the file or
// option, the cause and any remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The request is invalid, and would fail on any machine.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The request is valid, but failed because of a file, a resource budget or a device.
class JobError : public Error {
 public:
  using Error::Error;
};

// The job was stopped through Options::stop. Repeating the same call resumes a long job from where
// it stopped.
class Interrupted : public Error {
 public:
  using Error::Error;
};

inline namespace literals {
constexpr std::size_t operator""_MiB(unsigned long long count) { return count << 20U; }
constexpr std::size_t operator""_GiB(unsigned long long count) { return count << 30U; }
}  // namespace literals

// Settings for run(). A value of zero lets halotile choose. Later releases add members only at the
// end.
struct Options {
  std::string device = "auto";  // Or "cpu", "gpu", "gpu:0,gpu:1", "cpu,gpu".
  std::size_t memory = 0;       // A cap on halotile's own buffers, in bytes.
  int threads = 0;
  bool overwrite = false;
  std::vector<std::string> flags{};  // Any other job options, as in {"--format", "COG"}.
  std::stop_token stop{};
  // Progress callback. A job has one or more phases, and `share` rises to 1 in each. The callback
  // may run on any of the job's threads, but on only one at a time. If it throws, the job ends and
  // the exception propagates out of run().
  std::function<void(std::string_view phase, double share)> on_progress{};
};

struct Summary {
  std::string recipe;  // The recipe as it ran, with every automatic value filled in.
  std::string device;
  std::int64_t width = 0;
  std::int64_t height = 0;
  double seconds = 0;
  std::vector<std::string> warnings;
  std::string json;  // The full report, as the command line's --json prints it.
};

// Runs `recipe` on `input` and writes `output`, like `halotile run RECIPE IN OUT`. If the call
// throws, no new file appears under the output's name.
Summary run(const std::string& recipe, const std::string& input, const std::string& output,
            const Options& options = {});

enum class Type : std::uint8_t {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float32,
  float64
};

// A part of the image with its halo, which ends at the image's edge. Each array holds its bands one
// after another, and has no gaps between its rows.
struct Tile {
  std::int64_t column = 0;
  std::int64_t row = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
  int bands = 0;
  Type type = Type::uint8;
  const void* pixels = nullptr;
  const std::uint8_t* valid = nullptr;  // 1 or 0, for each value of `pixels`.
  void* result = nullptr;               // For the function to fill, with the same rows and columns.
  // On a GPU, the arrays are in its memory, and this is the cudaStream_t to fill the result in. The
  // function need not wait for it. On the CPU it is null.
  void* stream = nullptr;
  int gpu = 0;
};

// Your own function, for apply(). Later releases add members only at the end.
struct Function {
  std::function<void(const Tile&)> call;
  int result_bands = 1;
  Type result_type = Type::float32;
  std::int64_t halo = 0;  // How far the function looks from a pixel.
  bool feather = false;   // Blends the tiles within the halo, for a function that looks further.
  // The result is another quantity, such as classes, although it has the input's bands and type.
  bool derived = false;
  bool parallel = false;  // Several threads may call it at once, and not just one after another.
  // Change this whenever the function changes. A stopped job resumes only if it is the same, and is
  // not empty.
  std::string version{};
};

// A Function has thrown. std::rethrow_if_nested() gives its own exception.
class FunctionError : public Error, public std::nested_exception {
 public:
  FunctionError(const std::string& message, const Tile& tile)
      : Error(message), column(tile.column), row(tile.row) {}

  std::int64_t column;  // The tile's corner.
  std::int64_t row;
};

// Like run(), with your own function in place of a recipe. The device "auto" is the CPU.
Summary apply(const Function& function, const std::string& input, const std::string& output,
              const Options& options = {});

// Returns the library's version, such as "0.1.0".
std::string version();

}  // namespace v1
}  // namespace halotile

#pragma GCC visibility pop
