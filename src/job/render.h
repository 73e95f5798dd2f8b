// Computes a window of a bound recipe's result into a destination: the second half of every job.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include <thread>
#include "io/gdal/gdal_process.h"
#include "src/destination/destination.h"
#include "src/job/bind.h"
#include "src/job/planner.h"

namespace halotile {

// Renders the window that `destination` asks for. A dry run only plans.
Summary render(Session& session, const BoundRecipe& bound, Destination& destination);

// What the planner needs to know about a destination's output file.
struct OutputSite {
  std::string path;  // Empty if the result is not a file.
  // Bytes of disk held by an earlier run, whose files this run takes over.
  std::uint64_t disk_held = 0;
};

struct PreparedJob {
  BoundRecipe bound;
  std::unique_ptr<Destination> destination;
  // Starts the GPUs in the background. The first tiles need not wait for it to finish.
  std::jthread gpu_start;
};

// Calls bind() for a job whose destination is known. Knowing it has three benefits: a result that
// cannot be stored is rejected before the survey, the GPUs start during the survey, and a memory
// shortage is reported with the amount that the whole job needs.
PreparedJob prepare(Session& session, const Recipe& recipe, Input input,
                    const ChooseDestination& choose, const OutputSite& site = {});

// The phases of render() as separate calls, for a caller that keeps a journal around them.
class Render {
 public:
  Render(Session& session, const BoundRecipe& bound, Destination& destination,
         const OutputSite& site = {});

  Summary& summary() { return summary_; }

  // Chooses the devices, fits the job to its budgets, and reports the warnings known so far.
  void plan();

  // Throws a JobError if the job cannot fit its budgets on the CPU.
  void check_budgets() { plan_for({}); }
  size_t least_memory() const { return planner_.least_memory(); }

  // Checks the input for damage that reading it would not detect.
  void verify_input() const;

  // Runs the passes. If a GPU fails, retries with smaller tiles or on other devices where possible.
  // `begin` is called before each attempt: it may set the Control's checkpoints, and returns the
  // record to store with the result.
  void run_passes(const std::function<std::string(Control&)>& begin);

  // Lets the destination complete its result.
  void finish();

 private:
  void plan_for(const Devices& devices);
  void give_notes();
  Layers read_while_gpus_start();
  void go_on_without(const GpuError& error);
  void wind_down(int threads) const;

  Session& session_;
  const BoundRecipe& bound_;
  Destination& destination_;
  Summary summary_;
  Control control_;
  JobPlanner planner_;
  std::vector<Size> grids_;
  GdalCacheClaim gdal_cache_;
};

}  // namespace halotile
