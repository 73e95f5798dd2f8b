// Implements the public header, halotile/halotile.h, on top of the private ones.
#include <exception>
#include <mutex>

#include "core/error.h"
#include "src/apply/user_step.h"
#include "src/job/option_table.h"
#include "src/job/resources.h"
#include "src/report/report.h"

// The public and private headers both declare names such as halotile::Options, so capture the
// private names before including the public header.
namespace inner {
using halotile::Interrupted, halotile::Progress, halotile::Summary, halotile::UsageError;
using Run = halotile::Summary (*)(const halotile::Recipe&, const std::string&, const std::string&,
                                  const halotile::Options&);
constexpr Run kRun = halotile::run;
}  // namespace inner

#include "halotile/halotile.h"

namespace halotile::inline v1 {

namespace {

// Calls work(options), which returns a summary, and translates what goes in and out.
template <typename Work>
Summary perform(const Options& options, const Work& work) {
  std::exception_ptr from_caller;
  try {
    auto all = parse_job_options(options.flags);
    if (options.device != "auto") all.device = options.device;
    if (options.memory > 0) all.memory = options.memory;
    if (options.threads != 0) all.threads = options.threads;
    all.output.overwrite |= options.overwrite;
    std::stop_source stop;
    const std::stop_callback forward(options.stop, [&] { stop.request_stop(); });
    all.stop = stop.get_token();
    // An exception from the callback must not pass through GDAL, so save it and stop the job.
    all.on_progress = [&](const inner::Progress& progress) {
      try {
        if (options.on_progress && !from_caller)
          options.on_progress(progress.phase, progress.share());
      } catch (...) {
        from_caller = std::current_exception();
        stop.request_stop();
      }
    };
    return work(all);
  } catch (const FunctionError&) {
    throw;
  } catch (const inner::Interrupted& error) {
    if (from_caller) std::rethrow_exception(from_caller);
    throw Interrupted(error.what());
  } catch (const inner::UsageError& error) {
    throw UsageError(error.what());
  } catch (const std::runtime_error& error) {
    throw JobError(error.what());
  }
}

Summary summary_of(const inner::Summary& done) {
  return {done.recipe.resolved(), name_of(done.devices), done.size.width,
          done.size.height,       done.seconds(),        column_of(done.warnings, &Warning::text),
          to_json(done)};
}

static_assert(static_cast<int>(Type::float64) == static_cast<int>(PixelType::float64));

void call_on(const Function& function, const UserTile& from, const RawPlanes& result) {
  const auto [x, y, width, height] = from.pixels.rect;
  const Tile tile{x,
                  y,
                  width,
                  height,
                  from.pixels.count,
                  static_cast<Type>(from.pixels.type),
                  from.pixels.data,
                  reinterpret_cast<const std::uint8_t*>(from.valid.data),
                  result.data,
                  from.queue.stream,
                  from.queue.gpu};
  try {
    function.call(tile);
  } catch (const std::exception& error) {
    throw FunctionError(fmt::format("the function failed in {}: {}", from.place(), error.what()),
                        tile);
  } catch (...) {
    throw FunctionError("the function failed in " + from.place(), tile);
  }
}

}  // namespace

Summary run(const std::string& recipe, const std::string& input, const std::string& output,
            const Options& options) {
  return perform(options, [&](const auto& all) {
    return summary_of(inner::kRun(parse_recipe(recipe), input, output, all));
  });
}

Summary apply(const Function& function, const std::string& input, const std::string& output,
              const Options& options) {
  if (!function.call) throw UsageError("apply: the function has nothing to call");
  const ResultKind kind{function.result_bands, static_cast<PixelType>(function.result_type)};
  std::mutex one_at_a_time;
  const auto call = [&](const UserTile& tile, const UserFunction::Room& room) {
    std::unique_lock lock(one_at_a_time, std::defer_lock);
    if (!function.parallel) lock.lock();
    call_on(function, tile, room(kind));
  };
  return perform(options, [&](const auto& all) {
    const UserStep step({call, kind, function.halo, function.feather, /*wants_validity=*/true,
                         function.derived, function.version},
                        all, {});
    return summary_of(inner::kRun(step.recipe(), input, output, step.options()));
  });
}

std::string version() { return HALOTILE_VERSION; }

}  // namespace halotile::inline v1
