// A destination receives the result of a job's last pass. It makes an image, points, lines, or a
// sum such as the image's moments.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "io/disk/scratch_space.h"
#include "io/write/block_sink.h"
#include "src/destination/peak_tally.h"
#include "src/job/bind.h"
#include "src/job/options.h"
#include "src/job/summary.h"

namespace halotile {

class Destination {
 public:
  // The resources that the destination needs, which are known before any work starts. Sizes are in
  // bytes.
  struct Needs {
    BlockLayout blocks;
    size_t commit_memory = 0;
    size_t commit_gdal_cache = 0;  // The part of `commit_memory` that is GDAL's cache.
    // Whether the commit uses the CPU, and does not just wait for the disk.
    bool commit_computes = false;
    // The seconds that a GPU would save one core for each pixel, by encoding in the commit.
    double gpu_saving = 0;
    const char* with_less_memory = "";  // Advice to append to the message "give --memory N".
    // `least_disk` and `most_disk` bound the space needed on the output's file system.
    std::uint64_t least_disk = 0;
    std::uint64_t most_disk = 0;
    std::uint64_t scratch_disk = 0;
    Warnings notes;
    // Whether the output holds the result's pixel values, and not a rendering or a sum of them.
    bool holds_values = false;
  };

  virtual ~Destination() = default;

  virtual const Needs& needs() const = 0;

  // Fills in the summary's fields about the output. It is called before the work and again after.
  virtual void describe(Summary& summary) const = 0;

  // Starts the output, and returns the sink for its blocks. The output resumes from the blocks kept
  // in `control.checkpoints`, which is always set for a destination that makes a file. `record` is
  // the job's record, to be stored with the result.
  virtual BlockSink& begin(const std::string& record, const Control& control) = 0;

  // Completes the output, after every block has been written. A destination that makes a file
  // leaves it in the work folder, ready for the commit.
  virtual void finish(const Control& control) = 0;
};

using ChooseDestination = std::function<std::unique_ptr<Destination>(const BoundRecipe&)>;

// Lets an operation decide how its result is stored. The operation's stage sets ImageShape::storage
// to point to an instance.
class ResultStorage {
 public:
  virtual ~ResultStorage() = default;
  virtual Target choose(const std::string& path, const Options& options,
                        const BoundRecipe& bound) const = 0;
};

// Returns the rectangle that --window selects in an image of `size`, or the whole image by default.
// Throws a UsageError if the window is empty or extends outside the image.
Rect region_of(const Options& options, Size size, const std::string& input);

// Returns the Result that describes `region` of an image with the given shape.
Result result_of(const ImageShape& shape, const Rect& region, const Description& description);

// Returns the Result that describes a bound recipe's output, cropped to --window if that is given.
Result describe_result(const BoundRecipe& bound, const Options& options);

// A destination that stores a record for each block, and reads the records in order at the end.
// Neither its memory use nor its result therefore depends on the order in which blocks arrive.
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
  std::optional<std::uint32_t> read_checksum(int64_t block) const final {
    return records_->checksum(offset_of(block), record_bytes_);
  }
  void sync() final { records_->sync(); }

 private:
  Needs needs_;
  size_t record_bytes_;
  std::optional<ScratchSpace> records_;
};

// The functions below write nothing yet. They throw a UsageError or a JobError if the output cannot
// be made.
Target image_target(const std::string& path, const Options& options, const BoundRecipe& bound);
std::unique_ptr<Destination> image_destination(Target target);
std::unique_ptr<Destination> point_destination(const std::string& path, const Options& options,
                                               const BoundRecipe& bound, const PointRule& rule);
std::unique_ptr<Destination> line_destination(const std::string& path, const Options& options,
                                              const BoundRecipe& bound);
// Returns a destination for a file of pixels, points or lines, whichever the recipe makes.
std::unique_ptr<Destination> file_destination(const std::string& path, const Options& options,
                                              const BoundRecipe& bound);

// These functions return the image, point or line destination for one input of a mosaic. The job
// reads the whole mosaic, in which `sheet` lies at `place`.
std::unique_ptr<Destination> sheet_destination(const std::string& path, const Options& options,
                                               const Input& sheet, const Rect& place,
                                               const ImageShape& result);
std::unique_ptr<Destination> sheet_point_destination(const std::string& path,
                                                     const Options& options, const Input& sheet,
                                                     const Rect& place, const PointRule& rule,
                                                     float greatest);
std::unique_ptr<Destination> sheet_line_destination(const std::string& path, const Options& options,
                                                    const Input& sheet, const Rect& place);

struct Point {
  int64_t row = 0;
  int64_t column = 0;
  double response = 0;
};

// Returns a destination that appends the points in `region` to `result`. The threshold is relative
// to the strongest peak, or to `least_greatest` if that is larger.
std::unique_ptr<Destination> point_list_destination(Size image, const Rect& region,
                                                    const PointRule& rule, float least_greatest,
                                                    std::vector<Point>& result);

// Returns a destination that only adds the peaks in `area` to `result`.
std::unique_ptr<Destination> tally_destination(const Rect& area, const PointRule& rule,
                                               PeakTally& result);

}  // namespace halotile
