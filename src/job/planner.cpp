#include "src/job/planner.h"

#include "io/disk/file.h"
#include "io/disk/work_folder.h"

namespace halotile {

Budget JobPlanner::budget_for(const Devices& devices, const std::vector<Size>& grids) const {
  Budget budget = make_budget(terms_.session.options(), terms_.session.memory(), devices);
  budget.grids = grids;
  budget.gpu_memory = std::min(budget.gpu_memory, gpu_memory_found_);
  return budget;
}

void JobPlanner::plan(const Devices& devices, const std::vector<Size>& grids,
                      Summary& summary) const {
  const Input& input = terms_.bound.input;
  const Destination::Needs& needs = terms_.needs;
  Budget budget = budget_for(devices, grids);
  JobPlan& plan = summary.plan = plan_job(input.layers, terms_.bound.chains, needs.blocks, budget);
  const auto buffers = [&] {
    return std::max(
        {plan.memory + plan.ring_bytes, needs.commit_memory, terms_.bound.survey_memory});
  };
  const char* smaller_tile = terms_.session.options().tile ? " or a smaller --tile" : "";
  if (plan.gpu_memory > budget.gpu_memory) {
    const std::string needed = format_bytes_option(plan.gpu_memory);
    throw JobError("{}: the job needs {} of GPU memory; give --gpu-memory {}{}, or --device cpu",
                   input.path, needed, needed, smaller_tile);
  }
  terms_.session.memory().check(
      buffers(), input.path,
      needs.commit_memory > plan.memory ? needs.with_less_memory : smaller_tile);
  if (buffers() > terms_.session.memory_share()) {
    // Plan again within the share, but keep the tile grids: the other jobs of a batch must not
    // change this job's pixels.
    budget.grids = plan.grids();
    budget.memory = terms_.session.memory_share();
    plan = plan_job(input.layers, terms_.bound.chains, needs.blocks, budget);
    if (buffers() > terms_.session.memory_share()) throw ShareTooSmall(buffers());
  }
  if (plan.memory + needs.blocks.ring_bytes <= terms_.session.memory_share())
    plan.ring_bytes = needs.blocks.ring_bytes;
  summary.devices = devices;
  summary.planned_memory =
      terms_.session.memory().total_with(buffers() + terms_.session.note_need(buffers()));
  plan_disks(summary);
}

size_t JobPlanner::least_memory() const {
  Budget budget = budget_for({}, terms_.bound.grids);
  budget.memory = 0;
  return std::max(
      terms_.needs.commit_memory,
      plan_job(terms_.bound.input.layers, terms_.bound.chains, terms_.needs.blocks, budget).memory);
}

void JobPlanner::plan_disks(Summary& summary) const {
  const std::string& output = summary.output;
  if (!output.empty()) prefer_lasting_stores(summary.plan, free_disk(terms_.scratch));
  const std::uint64_t scratch = summary.plan.scratch_disk + terms_.needs.scratch_disk;
  summary.most_disk = terms_.needs.most_disk + scratch;
  check_disk(terms_.scratch, beyond_held(scratch), "the job's scratch (see --scratch)");
  if (output.empty()) return;
  check_disk(local_folder_for(output, terms_.session.options().scratch),
             beyond_held(terms_.needs.least_disk +
                         (terms_.session.options().scratch.empty() ? scratch : 0)),
             output);
}

bool JobPlanner::shrink_gpu_tiles(const Summary& summary) {
  size_t lane = 0;
  for (const PlannedPass& pass : summary.plan.passes) {
    lane = std::max(lane, pass.plan.gpu_memory / std::max(pass.plan.streams_per_gpu, 1));
  }
  Budget budget = budget_for(summary.devices, summary.plan.grids());
  budget.gpu_memory = lane;
  if (plan_job(terms_.bound.input.layers, terms_.bound.chains, terms_.needs.blocks, budget)
          .gpu_memory >= lane)
    return false;
  gpu_memory_found_ = lane;
  return true;
}

std::optional<Warning> JobPlanner::disk_note(const Summary& summary) const {
  const std::uint64_t needed = beyond_held(summary.most_disk);
  const std::uint64_t available =
      summary.output.empty()
          ? needed
          : free_disk(local_folder_for(summary.output, terms_.session.options().scratch));
  if (needed <= available) return std::nullopt;
  return Warning("disk-may-fill", "the job may need up to {} of disk, and {} is free",
                 format_bytes(needed), format_bytes(available));
}

}  // namespace halotile
