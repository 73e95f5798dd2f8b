#include "tiling/engine.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "io/scratch_store.h"
#include "tiling/source.h"
#include "tiling/spool.h"

namespace halotile {
namespace {

std::shared_ptr<const Junction> junction_after(const Chain& chain, const Encoding& job_input) {
  if (auto own = chain.junction()) return own;
  const ImageShape& shape = chain.output();
  return plain_junction(Encoding::working(shape.bands, job_input.alpha && !shape.derived));
}

PassShape shape_of(const Chain& chain, std::vector<ChunkLayout> inputs, const Encoding& encoding,
                   const BlockLayout& output) {
  return {.inputs = std::move(inputs),
          .output = output,
          .image = chain.output().size,
          .halo = chain.overlap(),
          .alignment = chain.alignment(),
          .shrinkage = chain.shrinkage(),
          .exact = chain.exact(),
          .widest_feather = chain.widest_feather(),
          .feathered_tile = chain.exact() ? std::nullopt : chain.links.back().footprint.tile,
          .cost = chain.cost(),
          .needs = [=](Size tile, int64_t feather) {
            return make_program(chain, encoding, output.encoding, tile, feather).needs();
          }};
}

// Plans from the last pass back, since each makes what the next one reads. A store of up to
// `store_limit` bytes stays in memory.
JobPlan plan_passes(const Layers& input, const std::vector<Chain>& chains, BlockLayout output,
                    const Budget& budget, size_t store_limit) {
  JobPlan job{.passes = std::vector<PlannedPass>(chains.size())};
  size_t output_store = 0;
  for (size_t i = chains.size(); i-- > 0;) {
    std::vector<ChunkLayout> inputs = layouts_of(input);
    Encoding encoding = input.encoding;
    Budget left = budget;
    size_t input_store = 0;
    PlannedPass* before = i > 0 ? &job.passes[i - 1] : nullptr;
    if (before != nullptr) {
      // How much of the store is needed is not known yet, so all of it is assumed.
      before->junction = junction_after(chains[i - 1], input.encoding);
      const StoreLayout whole = before->junction->layout(Rect::of(chains[i].input.size));
      inputs = {whole.gives};
      encoding = whole.takes.encoding;
      before->store_in_memory = whole.bytes <= store_limit;
      if (before->store_in_memory) input_store = whole.bytes;
      if (chains[i].links.empty()) left.devices = {};  // It only converts.
    }
    left.memory -= std::min(left.memory, input_store + output_store);
    const Plan plan = plan_pass(shape_of(chains[i], inputs, encoding, output), left);

    job.passes[i].chain = chains[i];
    job.passes[i].plan = plan;
    job.reads = chains[i].with_feather(plan.walk.feather).reads(plan.walk.computed_area());
    job.memory = std::max(job.memory, plan.memory + input_store + output_store);
    job.gdal_cache = std::max(job.gdal_cache, plan.gdal_cache);
    job.gpu_memory = std::max(job.gpu_memory, plan.gpu_memory);
    for (size_t layer = 0; layer < inputs.size(); ++layer) {
      if (!plan.inputs[layer].spooled) continue;
      job.scratch_disk += ScratchStore::bytes(spool_layout(inputs[layer], job.reads));
    }
    if (before != nullptr) {
      before->store = before->junction->layout(job.reads);
      output = before->store.takes;
      if (!before->store_in_memory) job.scratch_disk += before->store.bytes;
    }
    output_store = input_store;
  }
  return job;
}

}  // namespace

JobPlan plan_job(const Layers& input, const std::vector<Chain>& chains, const BlockLayout& output,
                 const Budget& budget) {
  JobPlan spilled = plan_passes(input, chains, output, budget, 0);
  if (chains.size() == 1) return spilled;

  // Two stores exist at a time, and they may have half the memory, unless that costs a pass its
  // grid.
  JobPlan kept = plan_passes(input, chains, output, budget, budget.memory / 4);
  const auto grid = [](const PlannedPass& pass) {
    return pass.plan.walk.anchored ? pass.plan.walk.tile : Size{};
  };
  return kept.memory <= budget.memory &&
                 std::ranges::equal(kept.passes, spilled.passes, {}, grid, grid)
             ? kept
             : spilled;
}

std::vector<PassReport> run_job(const Layers& input, const JobPlan& plan, BlockSink& sink,
                                const Control& control) {
  std::vector<PassReport> reports;
  Layers from = input;
  for (const PlannedPass& pass : plan.passes) {
    const auto run_into = [&](BlockSink& to) {
      with_threads(pass.plan.threads,
                   [&] { reports.push_back(run_pass(from, pass.chain, to, pass.plan, control)); });
    };
    if (&pass == &plan.passes.back()) {
      run_into(sink);
      break;
    }
    const std::shared_ptr<Store> store =
        pass.junction->open(pass.store, pass.store_in_memory ? Spill() : control.scratch);
    run_into(*store);
    from = {};
    from = {pass.store.takes.encoding, {store->finish(control)}};
  }
  return reports;
}

void with_threads(int threads, const std::function<void()>& work) {
  // TBB starts no more threads than there are cores unless it is told that it may.
  std::optional<tbb::global_control> more;
  if (threads > tbb::info::default_concurrency()) {
    more.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }
  tbb::task_arena(threads).execute(work);
}

}  // namespace halotile
