#include "src/job.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <thread>

#include "core/bytes.h"
#include "core/error.h"
#include "core/machine.h"
#include "core/stopwatch.h"
#include "io/file.h"
#include "io/gdal_process.h"
#include "src/collar.h"
#include "src/job_record.h"
#include "src/resources.h"
#include "src/survey/survey.h"

namespace halotile {
namespace {

ImageShape shape_of(const Input& input) {
  const Encoding& encoding = input.layers.encoding;
  const bool integers = !is_float(encoding.type);
  const PixelValue largest = encoding.bits > 0 ? std::ldexp(1.0L, encoding.bits) - 1
                                               : nearest_value(encoding.type, INFINITY);
  return {.size = input.size,
          .bands = encoding.bands(),
          .type = encoding.type,
          .largest = integers ? static_cast<double>(largest) : 0,
          .rgb = input.description.is_rgb(),
          .photo = integers && !input.description.georeferenced() &&
                   (input.driver == "JPEG" || input.driver == "PNG" ||
                    input.description.has_colour_profile())};
}

// A file that the recipe reads is an input too, and must not be overwritten.
Input with_files(Input input, const Recipe& recipe) {
  std::ranges::copy(recipe.files(), std::back_inserter(input.files));
  return input;
}

// Beside the output, if there is one.
std::filesystem::path scratch_for(const std::string& output, const Options& options) {
  if (!options.scratch.empty()) return options.scratch;
  return output.empty() ? std::filesystem::temp_directory_path() : folder_of(output);
}

class Job {
 public:
  Job(const Recipe& recipe, const std::function<Input()>& open, const std::string& output,
      const Options& options, const ChooseDestination& choose)
      : options_(options),
        request_(options.device),
        input_(with_files(open(), recipe)),
        chains_(chains_for(settled(recipe, std::nullopt))),
        destination_(choose(input_, chains_)),
        needs_(destination_->needs()),
        folder_(output.empty() ? scratch_for(output, options) : folder_of(output)),
        memory_(options),
        control_{options.stop, options.on_progress, scratch_for(output, options)},
        summary_{.recipe = recipe, .input = input_.path, .output = output} {
    destination_->describe(summary_);
  }

  Summary run() && {
    const std::jthread early_start([this, seconds = cpu_seconds(), chains = chains_] {
      if (!options_.dry_run) start_gpus(seconds, chains);
    });
    survey();
    plan(request_.choose(cpu_seconds()));
    give_notes();
    if (!options_.dry_run) {
      with_threads(summary_.plan.passes.front().plan.threads,
                   [&] { input_.verify(summary_.plan.reads, options_.stop); });
      try {
        execute();
      } catch (const GpuError& error) {
        if (!request_.automatic()) throw;
        const std::string what = error.what();
        warn(what.substr(0, what.find(';')) + "; using the CPU");
        plan(Devices{});
        execute();
      }
    }
    summary_.open_seconds += watch_.lap();
    summary_.peak_memory = peak_resident_memory();
    return std::move(summary_);
  }

 private:
  Recipe settled(const Recipe& recipe, std::optional<Survey::Means> means) const {
    Survey survey(shape_of(input_), std::move(means));
    return recipe.settled(survey);
  }

  std::vector<Chain> chains_for(const Recipe& recipe) const {
    return make_chains(recipe.make_stages(shape_of(input_)), shape_of(input_), options_.halo);
  }

  // CUDA takes most of a second to start, which the survey can hide. Any failure here comes again
  // when the job needs the GPU, and is reported then.
  void start_gpus(double seconds, const std::vector<Chain>& chains) const noexcept try {
    const Devices devices = request_.choose(seconds);
    if (devices.gpus.empty()) return;
    const std::jthread starter([&] {
      for (const int gpu : devices.gpus) try_to_start_gpu(gpu);
    });
    for (const Chain& chain : chains) {
      for (const Link& link : chain.links) link.stage->prepare_for_gpu();
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }

  // Until now, the chains have had values chosen without a look at the pixels.
  void survey() {
    const auto reserve = [&](size_t bytes, size_t gdal_cache) {
      survey_memory_ = std::max(survey_memory_, bytes);
      if (bytes > memory_.for_buffers()) plan(Devices{});  // It names what the whole job needs.
      if (options_.owns_process) set_gdal_cache(std::max(gdal_cache, 1_MiB));
    };
    summary_.open_seconds += watch_.lap();
    summary_.recipe =
        settled(summary_.recipe,
                Survey::Means{input_.layers, control_, options_.threads.value_or(usable_cores()),
                              memory_.for_buffers(), reserve,
                              [&](const std::string& text) { warn(text); }});
    chains_ = chains_for(summary_.recipe);
    summary_.survey_seconds = watch_.lap();
  }

  double cpu_seconds() const {
    const Rect& region = needs_.blocks.grid.area;
    double share = static_cast<double>(region.area()) /
                   static_cast<double>(chains_.back().output().size.area());
    double nanoseconds = 0;
    for (const Chain& chain : std::views::reverse(chains_)) {
      if (chain.junction()) share = 1;
      const double pixels = share * static_cast<double>(chain.output().size.area());
      // A grid of large tiles may have too few to keep every thread busy.
      int64_t threads = options_.threads.value_or(usable_cores());
      if (!chain.exact() && chain.links.back().footprint.tile) {
        threads = std::min(
            threads, Grid{Rect::of(summary_.size), *chain.links.back().footprint.tile}.count());
      }
      nanoseconds += chain.cost() * pixels / static_cast<double>(threads);
    }
    return nanoseconds / 1e9;
  }

  void warn(const std::string& warning) {
    summary_.warnings.push_back(warning);
    if (options_.on_warning) options_.on_warning(warning);
  }

  // Throws unless the job fits its memory and its disks.
  void plan(const Devices& devices) {
    const Budget budget = make_budget(options_, memory_, devices);
    const JobPlan& plan = summary_.plan = plan_job(input_.layers, chains_, needs_.blocks, budget);
    const size_t buffers = std::max({plan.memory, needs_.commit_memory, survey_memory_});
    const std::uint64_t scratch = plan.scratch_disk + needs_.scratch_disk;
    summary_.devices = devices;
    summary_.planned_memory = memory_.total_with(buffers);
    summary_.most_disk = needs_.most_disk + scratch;

    const char* smaller_tile = options_.tile ? " or a smaller --tile" : "";
    if (plan.gpu_memory > budget.gpu_memory) {
      const std::string needed = format_bytes_option(plan.gpu_memory);
      throw JobError("{}: the job needs {} of GPU memory; give --gpu-memory {}{}, or --device cpu",
                     input_.path, needed, needed, smaller_tile);
    }
    memory_.check(buffers, input_.path,
                  needs_.commit_memory > plan.memory ? needs_.with_less_memory : smaller_tile);
    check_disk(control_.scratch, scratch, "the job's scratch (see --scratch)");
    check_disk(folder_, needs_.least_disk + (options_.scratch.empty() ? scratch : 0),
               summary_.output);
    if (options_.owns_process) set_gdal_cache(std::max(plan.gdal_cache, 1_MiB));
  }

  void give_notes() {
    for (const std::string& note : input_.notes) warn(note);
    for (const std::string& note : needs_.notes) warn(note);
    for (const Chain& chain : chains_) {
      if (chain.exact() || chain.links.back().halo >= chain.links.back().footprint.reach) continue;
      warn(
          fmt::format("--halo {} is short of a step's reach of {}, so tiles are feathered and only "
                      "nearly agree",
                      chain.links.back().halo, chain.links.back().footprint.reach));
    }
    if (!options_.input.all_valid && has_untagged_collar(input_)) {
      warn(fmt::format(
          "{} has corners of zeros and no nodata value; if they are a collar, give --nodata 0",
          input_.path));
    }
    if (const std::uint64_t available = free_disk(folder_); available < summary_.most_disk) {
      warn(fmt::format("the job may need up to {} of disk, and {} is free",
                       format_bytes(summary_.most_disk), format_bytes(available)));
    }
  }

  void execute() {
    BlockSink& sink = destination_->begin(
        make_job_record(summary_.recipe, options_, input_, summary_.plan, summary_.devices),
        control_);
    summary_.open_seconds += watch_.lap();

    summary_.reports = run_job(input_.layers, summary_.plan, sink, control_);
    if (summary_.reports.front().rounded) {
      warn(fmt::format(
          "{} has {} values that were rounded or limited to float32, in which the work is done",
          input_.path, name_of(input_.layers.encoding.type)));
    }
    summary_.pass_seconds = watch_.lap();

    destination_->commit(control_);
    destination_->describe(summary_);
    summary_.commit_seconds = watch_.lap();
  }

  Stopwatch watch_;
  const Options& options_;
  DeviceRequest request_;
  Input input_;
  std::vector<Chain> chains_;
  std::unique_ptr<Destination> destination_;
  const Destination::Needs& needs_;
  std::filesystem::path folder_;  // The output's, or else that of the scratch.
  MemoryLimit memory_;
  Control control_;
  Summary summary_;
  size_t survey_memory_ = 0;
};

}  // namespace

Summary run(const Recipe& recipe, const std::function<Input()>& open, const std::string& output,
            const Options& options, const ChooseDestination& choose) {
  options.validate();
  const auto to_file = [&](const Input& input, const std::vector<Chain>& chains) {
    const std::optional<PointRule> rule = recipe.points();
    return rule ? point_destination(output, options, input, *rule)
                : image_destination(output, options, input, chains);
  };
  return Job(recipe, open, output, options, choose ? choose : to_file).run();
}

Summary run(const Recipe& recipe, const std::string& input, const std::string& output,
            const Options& options) {
  return run(recipe, [&] { return open_input(input, options.input); }, output, options);
}

}  // namespace halotile
