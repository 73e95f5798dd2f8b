#include "src/job/render.h"

#include "core/machine.h"
#include "core/stopwatch.h"
#include "io/disk/file.h"
#include "io/disk/work_folder.h"
#include "io/formats/format.h"
#include "src/job/early_chunks.h"

namespace halotile {
namespace {

// Returns the scratch folder: --scratch if given, otherwise the output's folder, or the system's
// temporary folder if there is no output file.
std::filesystem::path scratch_for(const std::string& output, const Options& options) {
  if (!options.scratch.empty()) return options.scratch;
  return output.empty() ? std::filesystem::temp_directory_path() : local_folder_for(output, {});
}

// Returns whether losing significant digits to float32 is an error. It is not for a result such as
// an edge map, which has none to lose, or if the user has asked for a narrow type.
bool must_keep_digits(const Session& session, const BoundRecipe& bound,
                      const Destination& destination) {
  const std::optional<PixelType>& type = session.options().output.type;
  return destination.needs().holds_values && (!type || exceeds_float32(*type)) &&
         size_of(bound.result().type) >= 4;
}

void explain_lost_digits(const std::string& input, const std::function<void()>& work) try {
  work();
} catch (const PrecisionError& error) {
  throw PrecisionError("{}: {}; give --type float32 to accept that, or --nodata if some are fill",
                       input, error.what());
}

// Returns the seconds that a GPU's codecs would save one core. Their memory on the GPU is the
// library's choice, so they are not used under a limit on that.
double codec_saving(const Session& session, const Input& input, const Destination& destination) {
  if (session.options().gpu_memory) return 0;
  return (input.layers.readers.front()->gpu_saving() + destination.needs().gpu_saving) *
         static_cast<double>(destination.needs().blocks.grid.area.area());
}

std::optional<int> codec_gpu(const Session& session, const Devices& devices) {
  if (devices.gpus.empty() || session.options().gpu_memory) return std::nullopt;
  return devices.gpus.front();
}

Demand demand_for(const Session& session, const BoundRecipe& bound,
                  const Destination& destination) {
  Demand demand =
      demand_of(bound.chains, bound.input, destination.needs().blocks.grid.area, session.threads());
  demand.work.nominal_seconds += codec_saving(session, bound.input, destination);
  demand.operation = bound.recipe.operations();
  demand.on_gpu = bound.on_gpu;
  return demand;
}

// Starts the job's GPUs during the survey, since CUDA takes most of a second to start. Errors are
// ignored here: they recur when the job needs the GPU, and are reported then.
void start_gpus(Session& session, const Demand& demand, const std::vector<Chain>& chains) noexcept
    try {
  if (session.choose_devices(demand).gpus.empty()) return;
  for (const Chain& chain : chains) {
    for (const Link& link : chain.links) link.stage->prepare_for_gpu();
  }
} catch (...) {  // NOLINT(bugprone-empty-catch)
}

// A codec keeps a queue busy for a long time with each tile, and hardly loads the GPU.
void prepare_gpu_codecs(Session& session, const PreparedJob& job) {
  const Input& input = job.bound.input;
  if (session.options().dry_run || codec_saving(session, input, *job.destination) == 0) return;
  constexpr int kCodecQueues = 8;
  if (session.options().owns_process) ask_for_gpu_queues(kCodecQueues);
  const Devices devices = session.choose_devices(demand_for(session, job.bound, *job.destination));
  input.layers.readers.front()->decode_on(codec_gpu(session, devices));
}

// Returns whether the result's shape has changed. A refusal for memory names an amount that is
// enough for the survey too.
bool examine_or_refuse(Session& session, const Recipe& recipe, PreparedJob& job) try {
  bool changed = false;
  explain_lost_digits(job.bound.input.path, [&] {
    changed = examine(session, job.bound, must_keep_digits(session, job.bound, *job.destination));
  });
  return changed;
} catch (const MemoryShortage& first) {
  try {
    Input input = job.bound.input;
    input.examined = true;
    bind(session, recipe, std::move(input));
  } catch (const MemoryShortage& later) {
    if (later.bytes > first.bytes) throw;
  }
  throw;
}

// Returns null unless decoding the input again would take long.
std::shared_ptr<EarlyChunks> keep_survey_chunks(Session& session, Input& input) {
  std::shared_ptr<ChunkReader>& reader = input.layers.readers.front();
  const bool is_slow =
      reader->layout().sequential || format_of(input.driver).reading.decodes_slowly;
  if (!is_slow || !input.layers.sources.empty()) return nullptr;
  const auto chunks = std::make_shared<EarlyChunks>(reader);
  reader = chunks;
  session.on_spare_memory = [weak = std::weak_ptr(chunks)](size_t spare) {
    const auto held = weak.lock();
    return held ? held->limit_to(std::min(spare / 2, 1024_MiB)) : 0;
  };
  return chunks;
}

}  // namespace

Render::Render(Session& session, const BoundRecipe& bound, Destination& destination,
               const OutputSite& site)
    : session_(session),
      bound_(bound),
      destination_(destination),
      summary_{.recipe = bound.recipe,
               .input = bound.input.path,
               .output = site.path,
               .survey_seconds = bound.survey_seconds,
               .warnings = bound.warnings},
      control_{.stop = session.options().stop,
               .on_progress = session.options().on_progress,
               .scratch = scratch_for(site.path, session.options()),
               .keeps_digits = must_keep_digits(session, bound, destination),
               .dispatcher = &session.devices().dispatcher(),
               .operation = bound.recipe.operations(),
               .on_draining = [this] { wind_down(1); }},
      planner_({session, bound, destination.needs(), control_.scratch, site.disk_held}),
      grids_(bound.grids),
      gdal_cache_(session.options().owns_process) {
  destination.describe(summary_);
}

void Render::plan() {
  plan_for(session_.choose_devices(demand_for(session_, bound_, destination_)));
  give_notes();
}

void Render::plan_for(const Devices& devices) {
  planner_.plan(devices, grids_, summary_);
  gdal_cache_.set(summary_.plan.gdal_cache);
  control_.codec_gpu = codec_gpu(session_, devices);
  bound_.input.layers.readers.front()->decode_on(control_.codec_gpu);
}

void Render::give_notes() {
  const auto warn = [this](const Warning& warning) { session_.warn(warning, summary_.warnings); };
  if (const auto notice = session_.devices().take_notice()) warn({"gpu-unusable", "{}", *notice});
  std::ranges::for_each(bound_.input.notes, warn);
  std::ranges::for_each(destination_.needs().notes, warn);
  for (const Chain& chain : bound_.chains) {
    if (chain.exact()) continue;
    const Link& last = chain.links.back();
    if (last.halo >= last.footprint.reach) continue;
    warn(
        {"short-halo",
         "--halo {} is short of a step's reach of {}, so tiles are feathered and only nearly agree",
         last.halo, last.footprint.reach});
  }
  if (const std::optional<Warning> note = planner_.disk_note(summary_)) warn(*note);
  if (bound_.on_gpu == summary_.devices.gpus.empty()) {
    warn({"device-changed", "{} was begun on {}, and the rest may differ from that by rounding",
          summary_.output, summary_.devices.gpus.empty() ? "a GPU" : "the CPU"});
  }
}

void Render::verify_input() const {
  with_threads(summary_.plan.passes.front().plan.threads,
               [&] { bound_.input.verify(summary_.plan.reads, control_.stop); });
}

// Otherwise each thread would decode one tile, and then wait for a third of a second.
Layers Render::read_while_gpus_start() {
  Layers layers = bound_.input.layers;
  const JobPlan& plan = summary_.plan;
  const Dispatcher& dispatcher = *control_.dispatcher;
  std::shared_ptr<ChunkReader>& reader = layers.readers.front();
  // A resumed job does not begin at the top, and the survey's chunks may have the spare memory.
  if (summary_.devices.cpu || !dispatcher.is_starting() || bound_.on_gpu || session_.in_batch() ||
      session_.on_spare_memory || reader->layout().sequential) {
    return layers;
  }
  const auto chunks = std::make_shared<EarlyChunks>(reader);
  reader = chunks;
  const size_t share = session_.memory_share();
  const size_t spare = share - std::min(share, plan.memory + plan.ring_bytes);
  summary_.planned_memory += chunks->limit_to(std::min(spare / 2, 384_MiB));
  with_threads(plan.passes.front().plan.threads, [&] {
    chunks->read_ahead(plan.reads,
                       [&] { return !dispatcher.is_starting() || control_.stop.stop_requested(); });
  });
  chunks->begin_pass();
  return layers;
}

void Render::run_passes(const std::function<std::string(Control&)>& begin) {
  const Input& input = bound_.input;
  grids_ = summary_.plan.grids();
  while (summary_.reports.empty()) {
    try {
      const std::string record = begin(control_);
      control_.ring_bytes = summary_.plan.ring_bytes;
      BlockSink& sink = destination_.begin(record, control_);
      const Stopwatch watch;
      explain_lost_digits(input.path, [&] {
        summary_.reports = run_job(read_while_gpus_start(), summary_.plan, sink, control_);
      });
      summary_.pass_seconds = watch.seconds();
    } catch (const GpuError& error) {
      go_on_without(error);
    }
  }
  if (summary_.reports.front().rounded) {
    session_.warn(
        {"values-rounded",
         "{} has {} values that were rounded or limited to float32, in which the work is done",
         input.path, name_of(input.layers.encoding.type)},
        summary_.warnings);
  }
  check_unchanged(input.versions);
}

// Plans again after a GPU error, with smaller tiles or on other devices. Rethrows the error if
// neither is possible.
void Render::go_on_without(const GpuError& error) {
  const bool is_full = dynamic_cast<const GpuMemoryError*>(&error) != nullptr;
  if (is_full && planner_.shrink_gpu_tiles(summary_)) return plan_for(Devices(summary_.devices));
  if (!session_.devices().automatic()) throw;
  Devices others = is_full ? Devices{} : session_.choose_devices({.on_gpu = true});
  if (others.gpus == summary_.devices.gpus) others = {};
  session_.devices().take_notice();  // Discard the notice, which the warning below repeats.
  session_.warn(
      {"gpu-failed", "{}; using {}", error.cause, others.cpu ? "the CPU" : name_of(others)},
      summary_.warnings);
  plan_for(others);
}

void Render::finish() {
  const Stopwatch watch;
  wind_down(destination_.needs().commit_computes ? 1 : 0);
  gdal_cache_.set(destination_.needs().commit_gdal_cache);
  const size_t planned = summary_.plan.memory;
  control_.spare_commit_bytes = planned - std::min(planned, destination_.needs().commit_memory);
  with_threads(summary_.plan.passes.back().plan.threads, [&] { destination_.finish(control_); });
  destination_.describe(summary_);
  wind_down(0);
  summary_.commit_seconds = watch.seconds();
}

void Render::wind_down(int threads) const {
  if (session_.on_winding_down) session_.on_winding_down(threads);
}

Summary render(Session& session, const BoundRecipe& bound, Destination& destination) {
  const Stopwatch watch;
  Render job(session, bound, destination);
  job.plan();
  if (!session.options().dry_run) {
    job.verify_input();
    job.run_passes([](Control& /*control*/) { return std::string(); });
    job.finish();
  }
  job.summary().set_total_seconds(bound.survey_seconds + watch.seconds());
  job.summary().peak_memory = peak_resident_memory();
  return std::move(job.summary());
}

PreparedJob prepare(Session& session, const Recipe& recipe, Input input,
                    const ChooseDestination& choose, const OutputSite& site) {
  const std::shared_ptr<EarlyChunks> chunks =
      recipe.is_settled ? nullptr : keep_survey_chunks(session, input);
  PreparedJob job{bind_blind(session, recipe, std::move(input))};
  job.destination = choose(job.bound);
  session.measure_process();
  prepare_gpu_codecs(session, job);
  try {
    if (examine_or_refuse(session, recipe, job)) job.destination = choose(job.bound);
    if (recipe.is_settled) return job;
    if (!session.in_batch() && !session.options().dry_run) {
      job.gpu_start =
          std::jthread(start_gpus, std::ref(session),
                       demand_for(session, job.bound, *job.destination), job.bound.chains);
    }
    job.bound = bind(session, recipe, job.bound.input);
  } catch (const MemoryShortage& shortage) {
    job.bound.survey_memory = shortage.bytes;
    Render(session, job.bound, *job.destination, site).check_budgets();
    throw;
  }
  if (chunks) chunks->begin_pass();
  return job;
}

}  // namespace halotile
