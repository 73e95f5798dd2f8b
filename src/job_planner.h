// Fits a job to its memory, its GPUs and its disks, or refuses it with what it would take.
#pragma once

#include "core/error.h"
#include "src/destination.h"
#include "src/resources.h"

namespace halotile {

// The job would fit a batch's memory, but not its share of that.
class ShareTooSmall : public JobError {
 public:
  explicit ShareTooSmall(size_t least) : JobError("it needs more memory"), bytes(least) {}

  size_t bytes;  // It needs at least so many.
};

class JobPlanner {
 public:
  struct Terms {
    const Options& options;
    const Input& input;
    const Destination::Needs& needs;
    const MemoryLimit& memory;
    size_t share = SIZE_MAX;  // Of that.
    std::filesystem::path scratch;
    std::uint64_t disk_held = 0;  // By an earlier run, whose files this one takes over.
  };

  explicit JobPlanner(Terms terms) : terms_(std::move(terms)) {}

  size_t share() const { return std::min(terms_.share, terms_.memory.for_buffers()); }
  void note_survey(size_t bytes) { survey_memory_ = std::max(survey_memory_, bytes); }

  // Fills in the summary's devices, plan, memory and disk. Feathered passes keep their `grids`.
  void plan(const std::vector<Chain>& chains, const Devices& devices,
            const std::vector<Size>& grids, Summary& summary) const;

  // Later plans take less of a GPU than one lane of the summary's does. Returns false if they
  // cannot, or if that would change pixels.
  bool shrink_gpu_tiles(const std::vector<Chain>& chains, const Summary& summary);

  // A warning, if the disk may turn out to be too small.
  std::string disk_note(const Summary& summary) const;

 private:
  Budget budget_for(const Devices& devices, const std::vector<Size>& grids) const;
  void plan_disks(Summary& summary) const;
  std::uint64_t beyond_held(std::uint64_t bytes) const {
    return bytes - std::min(bytes, terms_.disk_held);
  }

  Terms terms_;
  size_t survey_memory_ = 0;
  size_t gpu_memory_found_ = SIZE_MAX;
};

}  // namespace halotile
