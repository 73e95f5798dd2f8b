#include "tiling/engine.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "io/disk/scratch_store.h"
#include "tiling/checkpoints.h"
#include "tiling/devices/dispatcher.h"
#include "tiling/source.h"
#include "tiling/spool.h"

namespace halotile {
namespace {

std::shared_ptr<const PassStore> junction_after(const Chain& chain, const Encoding& job_input) {
  if (auto own = chain.pass_store()) return own;
  const ImageShape& shape = chain.output();
  return plain_pass_store(Encoding::working(shape.bands, job_input.alpha && !shape.derived));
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

// Plans the passes from last to first, since each pass must compute the region that the next one
// reads. A store of up to `store_limit` bytes stays in memory.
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
      // The part of the store that this pass needs is not known yet, so assume all of it.
      before->pass_store = junction_after(chains[i - 1], input.encoding);
      const StoreLayout whole = before->pass_store->layout(Rect::of(chains[i].input.size));
      inputs = {whole.gives};
      encoding = whole.takes.encoding;
      before->store_in_memory = whole.bytes <= store_limit;
      if (before->store_in_memory) input_store = whole.bytes;
      if (chains[i].links.empty()) left.devices = {};  // Only a conversion, so use the CPU.
    }
    left.memory -= std::min(left.memory, input_store + output_store);
    PassShape shape = shape_of(chains[i], inputs, encoding, output);
    if (!shape.exact && i < budget.grids.size() && budget.grids[i].area() > 0) {
      shape.kept_tile = budget.grids[i];
    }
    const Plan plan = plan_pass(shape, left);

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
      before->store = before->pass_store->layout(job.reads);
      output = before->store.takes;
      if (!before->store_in_memory) job.scratch_disk += before->store.bytes;
    }
    output_store = input_store;
  }
  return job;
}

// Returns the location of each pass's store, and drops the receipts of blocks that are missing or
// damaged.
std::vector<Spill> place_stores(const JobPlan& plan, const Control& control) {
  std::vector<Spill> spills;
  for (size_t i = 0; i + 1 < plan.passes.size(); ++i) {
    const PlannedPass& pass = plan.passes[i];
    Spill& spill = spills.emplace_back(pass.store_in_memory ? Spill{} : Spill{control.scratch});
    if (control.checkpoints == nullptr) continue;
    const auto file = control.checkpoints->store(i, pass.store.bytes, control.scratch);
    if (!pass.store_in_memory || !control.checkpoints->kept(i).empty()) spill = {.file = file};
    if (control.checkpoints->kept(i).empty()) continue;
    control.checkpoints->drop_damaged(i, *pass.pass_store->open(pass.store, spill));
  }
  return spills;
}

// Returns the index of the last pass that an earlier run finished, or 0 if there is none.
size_t first_pass_to_run(const JobPlan& plan, const BlockSink& sink, Checkpoints& checkpoints) {
  for (size_t i = plan.passes.size() - 1; i > 0; --i) {
    const Grid& blocks =
        (i + 1 < plan.passes.size() ? plan.passes[i].store.takes : sink.layout()).grid;
    if (std::ssize(checkpoints.kept(i)) == blocks.count()) return i;
  }
  return 0;
}

PassReport run_or_resume(const Layers& from, const JobPlan& job, size_t index, BlockSink& sink,
                         bool lasting, Control control) {
  const PlannedPass& pass = job.passes[index];
  if (index + 1 < job.passes.size()) control.on_draining = {};
  std::optional<Checkpoints::Sink> entered;
  if (control.checkpoints != nullptr && lasting) {
    if (std::ssize(control.checkpoints->kept(index)) == sink.layout().grid.count()) {
      return {.resumed_tiles = pass.plan.walk.tile_count()};
    }
    entered.emplace(*control.checkpoints, index, sink);
  }
  PassReport report;
  with_threads(pass.plan.threads, [&] {
    report = run_pass(from, pass.chain, entered ? *entered : sink, pass.plan, control);
  });
  if (entered) entered->flush();
  return report;
}

}  // namespace

std::vector<Size> JobPlan::grids() const {
  std::vector<Size> tiles;
  tiles.reserve(passes.size());
  for (const PlannedPass& pass : passes) {
    tiles.push_back(pass.plan.walk.anchored ? pass.plan.walk.tile : Size{});
  }
  return tiles;
}

JobPlan plan_job(const Layers& input, const std::vector<Chain>& chains, const BlockLayout& output,
                 const Budget& budget) {
  JobPlan spilled = plan_passes(input, chains, output, budget, 0);
  if (chains.size() == 1) return spilled;

  // Two stores exist at a time, and each may use a quarter of the memory. Keep them in memory only
  // if the job still fits and no feathered pass has to change its tile size.
  JobPlan kept = plan_passes(input, chains, output, budget, budget.memory / 4);
  return kept.memory <= budget.memory && kept.grids() == spilled.grids() ? kept : spilled;
}

void prefer_lasting_stores(JobPlan& plan, std::uint64_t room) {
  // The write speed of a modest disk. It is compared with a pass's estimated time, which is often
  // too short.
  constexpr double kBytesASecond = 400e6;
  for (PlannedPass& pass : plan.passes) {
    const double seconds = pass.plan.seconds;
    if (pass.store_in_memory && seconds > Checkpoints::kUsualInterval &&
        static_cast<double>(pass.store.bytes) < kBytesASecond * seconds &&
        plan.scratch_disk + pass.store.bytes < room / 2) {
      pass.store_in_memory = false;
      plan.scratch_disk += pass.store.bytes;
    }
  }
}

std::vector<PassReport> run_job(const Layers& input, const JobPlan& plan, BlockSink& sink,
                                const Control& given) {
  Control control = given;
  std::optional<Dispatcher> own;
  if (control.dispatcher == nullptr) control.dispatcher = &own.emplace(Dispatcher::Settings{});
  const std::vector<Spill> spills = place_stores(plan, control);
  size_t first = 0;
  if (control.checkpoints != nullptr) {
    first = first_pass_to_run(plan, sink, *control.checkpoints);
    control.checkpoints->begin();
  }

  std::vector<PassReport> reports;
  Layers from = input;
  for (size_t i = 0; i < spills.size(); ++i) {
    const PlannedPass& pass = plan.passes[i];
    if (i < first) {
      reports.push_back({.resumed_tiles = pass.plan.walk.tile_count()});
      continue;
    }
    const std::shared_ptr<Store> store = pass.pass_store->open(pass.store, spills[i]);
    const bool lasting = !spills[i].file.empty();
    reports.push_back(run_or_resume(from, plan, i, *store, lasting, control));
    from = {};
    std::error_code ignored;
    if (i > 0) std::filesystem::remove(spills[i - 1].file, ignored);
    from = {pass.store.takes.encoding, {store->finish(control)}};
  }
  reports.push_back(run_or_resume(from, plan, spills.size(), sink, true, control));
  return reports;
}

void with_threads(int threads, const std::function<void()>& work) {
  // By default, TBB starts no more threads than there are cores.
  std::optional<tbb::global_control> more;
  if (threads > tbb::info::default_concurrency()) {
    more.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }
  tbb::task_arena(threads).execute(work);
}

}  // namespace halotile
