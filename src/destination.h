// Where a job's last pass goes: into an image, a file of points or a sum.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "io/block_sink.h"
#include "io/scratch_space.h"
#include "src/options.h"
#include "src/summary.h"

namespace halotile {

class Destination {
 public:
  // What it will take, which is known before any work.
  struct Needs {
    BlockLayout blocks;
    size_t commit_memory = 0;
    const char* with_less_memory = "";  // To follow "give --memory N".
    std::uint64_t least_disk = 0;       // Beside the output.
    std::uint64_t most_disk = 0;
    std::uint64_t scratch_disk = 0;
    std::vector<std::string> notes;
  };

  virtual ~Destination() = default;

  virtual const Needs& needs() const = 0;

  // Fills in what the summary says of the output, before the work and again after it.
  virtual void describe(Summary& summary) const = 0;

  // If it is called again, it starts afresh. `record` is the job's, to be stored with the result.
  virtual BlockSink& begin(const std::string& record, const Control& control) = 0;

  // Once every block is written.
  virtual void commit(const Control& control) = 0;
};

using ChooseDestination = std::function<std::unique_ptr<Destination>(
    const Input& input, const std::vector<Chain>& chains)>;

// The part of an image of `size` that --window asks for. Throws a UsageError if it lies outside.
Rect region_of(const Options& options, Size size, const std::string& input);

// A destination that keeps a record of each block, and reads them in order at the end. So neither
// its memory nor its result depends on the order in which blocks come.
class RecordingDestination : public Destination, protected BlockSink {
 public:
  const Needs& needs() const final { return needs_; }

 protected:
  RecordingDestination(Needs needs, size_t record_bytes);

  BlockSink& start_recording(const Control& control);
  ScratchSpace& records() { return *records_; }
  std::uint64_t offset_of(int64_t block) const { return block * record_bytes_; }

  const BlockLayout& layout() const final { return needs_.blocks; }
  void write(const Block& /*block*/) override {}

 private:
  Needs needs_;
  size_t record_bytes_;
  std::optional<ScratchSpace> records_;
};

// These throw a UsageError or a JobError if the output cannot be made. Nothing is written.
std::unique_ptr<Destination> image_destination(const std::string& path, const Options& options,
                                               const Input& input,
                                               const std::vector<Chain>& chains);
std::unique_ptr<Destination> point_destination(const std::string& path, const Options& options,
                                               const Input& input, const PointRule& rule);

}  // namespace halotile
