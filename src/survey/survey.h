// A survey gives an operation samples of its input before the job begins, from which the operation
// chooses its automatic values. It works only on samples and only on the CPU, so its results depend
// on the image alone and its cost does not grow with the image's size.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/survey/hot_pixels.h"
#include "tiling/samples.h"

namespace halotile {

// Returns windows of kPatchSide that cover a patch, each overlapping the next by at least half.
std::vector<Rect> overlapping_windows(const Rect& patch);

class Survey {
 public:
  // The pixels and the resources that a survey may use.
  struct Means {
    Layers input;
    Control control;
    int threads = 1;
    size_t memory = SIZE_MAX;
    // Called with the bytes that the survey is about to allocate. Throws if they exceed the budget.
    std::function<void(size_t memory, size_t gdal_cache)> reserve;
    std::function<void(const Warning&)> warn;
    // Further images with the same bands, to be surveyed together with `input`. An image that turns
    // out to be damaged is left out.
    std::vector<std::pair<Layers, ImageShape>> more;
  };

  // A survey without `means` has no pixels, which is enough to find the shape of a recipe's result.
  explicit Survey(const ImageShape& input, std::optional<Means> means = {});

  // An operation calls before_setup() with the bytes that it is about to allocate to set itself up,
  // whether or not the survey has pixels. That calls `check`, which throws if they exceed the
  // budget.
  void check_setup_with(std::function<void(size_t)> check) { check_setup_ = std::move(check); }
  void before_setup(size_t bytes) const {
    if (check_setup_) check_setup_(bytes);
  }

  // These three functions describe the image after the steps so far. The samples are read when they
  // are first needed, and their outliers are removed.
  const ImageShape& shape() const { return chains_.front().output(); }
  const std::vector<Planes<const float>>& patches();
  const std::vector<Spread>& spreads();

  // Returns the samples with their outliers still in them. Use this in place of patches() and
  // spreads(), which remove the outliers from these same buffers.
  const std::vector<Planes<float>>& untouched_patches();

  // From now until the next step, the samples' scattered holes are filled. Call this before
  // patches() or spreads().
  void fill_scattered_holes() { fills_holes_ = true; }

  // Says how much the operation will allocate beside the samples. A budget that is too small is
  // then refused before they are read, with an amount that is enough.
  void expect(size_t bytes) { expected_bytes_ = bytes; }
  // Returns whether one thread may allocate that much beside the samples.
  bool has_room_for(size_t bytes) const;

  // A rectangle of the image from which patches()[patch] was taken.
  struct Place {
    size_t patch = 0;
    Rect rect;
  };
  // Returns a square of `side` pixels around the place, moved and cut to fit in its image.
  Rect widened(const Place& place, int64_t side) const;
  // Calls visit(index, pixels) for each place that has a valid pixel, and reads it first if its
  // patch does not hold it. `other_bytes` is what the caller allocates meanwhile.
  void visit_places(const std::vector<Place>& places, size_t other_bytes,
                    const std::function<void(size_t, const Planes<const float>&)>& visit);

  bool has_pixels() const { return means_.has_value(); }
  // Reads rectangles of one size from the first image, untouched. Those without a valid pixel are
  // left out.
  Samples read(const std::vector<Rect>& rects, size_t other_bytes) {
    return take(Sampler(layers_of_image(0), chains_[0], rects), other_bytes);
  }

  using MakeStages = std::function<Stages(const ImageShape&)>;
  // Advances the survey past a step, so that later samples show that step's result.
  void move_past(const MakeStages& step);
  // Like move_past(), but in place of the step that was last passed.
  void replace_last_step(const MakeStages& step);
  // Returns a new survey that has advanced past `step`, and leaves this one unchanged.
  Survey beyond(const MakeStages& step) const;
  // If the last steps only removed noise, returns a survey of the image before them.
  std::optional<Survey> before_denoising() const;

  // Calls work(index, scratch) for each index below `count`, on as many threads as memory allows.
  // `other_bytes` is what the caller holds meanwhile.
  void in_parallel(size_t count, size_t scratch_bytes,
                   const std::function<void(size_t, std::byte*)>& work,
                   size_t other_bytes = 0) const;
  // The same for many loops of up to `most` calls, which share their threads and their scratch.
  using Loop =
      std::function<void(size_t count, const std::function<void(size_t, std::byte*)>& work)>;
  void with_loops(size_t most, size_t scratch_bytes, const std::function<void(const Loop&)>& loops,
                  size_t other_bytes) const;
  // Calls work(scratch) once. The bytes may also stand for what `work` allocates itself.
  void with_scratch(size_t scratch_bytes, const std::function<void(std::byte*)>& work) const {
    in_parallel(1, scratch_bytes, [&](size_t /*index*/, std::byte* scratch) { work(scratch); });
  }

  void warn(const Warning& warning) const;

 private:
  // Returns the largest thread count for which bytes(threads) fits the memory budget, or 1.
  int threads_within(const std::function<size_t(int)>& bytes) const;

  size_t bytes_held() const;
  const Layers& layers_of_image(size_t image) const;
  Samples take(const Sampler& sampler, size_t other_bytes);
  std::vector<Spread> clean(const std::vector<Planes<float>>& patches, size_t other_bytes) const;

  std::vector<Chain> chains_;  // One chain for each image.
  std::vector<Chain> chains_before_last_step_;
  std::optional<Means> means_;
  std::function<void(size_t)> check_setup_;
  std::vector<HostBuffer> samples_;
  std::optional<std::vector<Planes<float>>> taken_;
  std::vector<size_t> images_;  // The image of each patch.
  bool fills_holes_ = false;
  size_t expected_bytes_ = 0;
  std::vector<Planes<const float>> patches_;
  std::vector<Spread> spreads_;
};

}  // namespace halotile
