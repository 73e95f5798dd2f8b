// Formats the human-readable reports.
#include "src/report/report.h"

#include <fmt/ranges.h>

#include <cmath>

#include "core/bytes.h"
#include "core/machine.h"
#include "core/text.h"
#include "io/gdal/gdal_process.h"
#include "io/jpeg2000/gpu_codec.h"
#include "kernels/simd.h"
#include "src/job/resources.h"

namespace halotile {
namespace {

std::string describe_pass(const PlannedPass& pass) {
  const Walk& walk = pass.plan.walk;
  const Size tile = walk.tile.clipped(walk.tiles().area.size());
  std::string text = fmt::format("{} of {} x {}, halo {}", counted(walk.tile_count(), "tile"),
                                 tile.width, tile.height, pass.chain.halo());
  if (walk.anchored) text += ", feathered";
  if (walk.panels().count() > 1) text += fmt::format(", in {} panels", walk.panels().count());
  if (std::ranges::any_of(pass.plan.inputs, &InputPlan::spooled)) text += ", through scratch";
  return text + ", on " + counted(pass.plan.threads, "thread");
}

std::string figure(double value, const char* format) {
  return std::isnan(value) ? "undefined" : fmt::format(fmt::runtime(format), value);
}

}  // namespace

std::string format_seconds(double seconds) {
  if (seconds < 60) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 1);
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string describe(const Summary& summary) {
  const bool dry = summary.reports.empty();
  std::string what = fmt::format("{} x {}, {} of {}", summary.size.width, summary.size.height,
                                 counted(summary.bands, "band"), name_of(summary.type));
  if (summary.pages > 1) what = fmt::format("{} pages, the first {}", summary.pages, what);
  if (const auto& vectors = summary.vectors)
    what = dry ? vectors->noun + "s" : counted(vectors->count, vectors->noun);
  std::string text =
      fmt::format("{} {}: {}, {}\n  recipe  {}\n  device  {}\n", dry ? "would write" : "wrote",
                  printable(summary.output), what, summary.format,
                  printable(summary.recipe.brief()), name_of(summary.devices));
  for (const PlannedPass& pass : summary.plan.passes)
    text += "  plan    " + describe_pass(pass) + "\n";
  int64_t resumed = 0;
  for (const PassReport& report : summary.reports) resumed += report.resumed_tiles;
  if (resumed > 0)
    text += fmt::format("  resumed {} from an earlier run\n", counted(resumed, "tile"));
  if (dry) {
    const size_t on_gpu = summary.plan.gpu_memory;
    return text + fmt::format("  needs   up to {} of memory{} and {} of disk\n",
                              format_bytes(summary.planned_memory),
                              on_gpu > 0 ? ", " + format_bytes(on_gpu) + " on each GPU" : "",
                              format_bytes(summary.most_disk));
  }
  return text + fmt::format("  took    {} ({:.1f} Mpixel/s), {} of memory at the peak\n",
                            format_seconds(summary.seconds()),
                            static_cast<double>(summary.size.area() * summary.pages) /
                                summary.seconds() / 1e6,
                            format_bytes(summary.peak_memory));
}

std::string describe(const BatchSummary& summary) {
  constexpr size_t kMostNamed = 50;
  const size_t failed = summary.failures.size();
  std::string text = fmt::format("{} {}, {} skipped, {} failed\n", summary.done,
                                 summary.dry_run ? "to do" : "done", summary.skipped, failed);
  const auto add = [&](const char* label, const std::string& line) {
    text += fmt::format("  {:<8}{}\n", label, printable(line));
  };
  for (size_t i = 0; i < std::min(failed, kMostNamed); ++i)
    add("failed", summary.failures[i].first);
  if (failed > kMostNamed) add("failed", fmt::format("and {} more", failed - kMostNamed));
  constexpr size_t kMostOutliers = 10;
  const size_t outliers = summary.outliers.size();
  for (const Outlier& outlier :
       std::span(summary.outliers).first(std::min(outliers, kMostOutliers))) {
    add("outlier", fmt::format("{}: {} is {:.4g}, and for most about {:.4g}", outlier.input,
                               outlier.parameter, outlier.value, outlier.usual));
  }
  if (outliers > kMostOutliers)
    add("outlier", fmt::format("and {} more", outliers - kMostOutliers));
  if (outliers > 0) add("", "--shared-survey would give all the inputs one set of values");
  if (summary.shared) add("recipe", summary.shared->brief());
  constexpr size_t kMostCopies = 8;
  const std::vector<std::string>& copies = summary.copies;
  if (!copies.empty())
    add("copied", fmt::format("{} of those, as flags, classes or companions:", copies.size()));
  for (size_t i = 0; i < std::min(copies.size(), kMostCopies); ++i)
    add("", std::filesystem::path(copies[i]).filename());
  if (copies.size() > kMostCopies) add("", fmt::format("and {} more", copies.size() - kMostCopies));
  if (summary.ignored > 0) add("ignored", counted(summary.ignored, "file") + " that held no image");
  if (summary.dry_run) return text;
  if (summary.on_gpu > 0) add("device", fmt::format("{} on a GPU", summary.on_gpu));
  add("report",
      summary.report.string() +
          (summary.warned > 0 ? ", with warnings for " + counted(summary.warned, "input") : ""));
  add("took", fmt::format("{}, {} of memory at the peak", format_seconds(summary.seconds),
                          format_bytes(summary.peak_memory)));
  return text;
}

std::string describe(const Comparison& comparison) {
  std::string text = fmt::format(
      "PSNR                {} (range {:.6g})\nSSIM                {}\nRMSE                {:.6g}\n"
      "largest difference  {:.6g}\n",
      figure(comparison.psnr, "{:.2f} dB"), comparison.range, figure(comparison.ssim, "{:.4f}"),
      comparison.rmse, comparison.largest_difference);
  if (comparison.valid_in_one > 0) {
    text += fmt::format("valid in only one   {}\n", counted(comparison.valid_in_one, "pixel"));
  }
  return text;
}

std::string describe(const Tuning& tuning) {
  const auto line = [&](const char* label, const std::string& what, const Comparison& score) {
    return fmt::format("{:<7}{:<30} PSNR {}  SSIM {}\n", label, what,
                       figure(score.psnr, "{:.2f} dB"), figure(score.ssim, "{:.4f}"));
  };
  const auto attempted = [&](const char* label, const Tuning::Attempt& attempt) {
    return line(label, fmt::format("--{} {}", tuning.parameter, fmt::join(attempt.values, ",")),
                attempt.score);
  };
  return line("input", "", tuning.input) + attempted("start", tuning.attempts.front()) +
         attempted("best", tuning.best) + "recipe " + printable(tuning.recipe.brief()) + "\n";
}

std::string describe(const Preview& preview, const std::vector<int>& bands) {
  const auto [x, y, width, height] = preview.window;
  std::string text = fmt::format("wrote {}: --window {},{},{},{}\n", printable(preview.output), x,
                                 y, width, height);
  if (!bands.empty()) text += fmt::format("  of      --bands {}\n", fmt::join(bands, ","));
  for (const Preview::Result& result : preview.results) {
    text += fmt::format("  recipe  {}\n", printable(result.recipe.brief()));
  }
  return text + fmt::format("  took    {}\n", format_seconds(preview.seconds));
}

std::string describe_devices() {
  std::string text = fmt::format("cpu    {}, {}, {}\n", counted(usable_cores(), "core"),
                                 instruction_sets().front(), format_bytes(usable_memory()));
  const GpuCount& gpus = count_gpus();
  if (gpus.count == 0) text += fmt::format("gpu    none: {}\n", gpus.why_none);
  for (int index = 0; index < gpus.count; ++index) {
    const GpuInfo gpu = describe_gpu(index);
    text += fmt::format("gpu:{}  {}, compute capability {}.{}, {}{}\n", index, gpu.name,
                        gpu.capability / 10, gpu.capability % 10, format_bytes(gpu.memory),
                        gpus.faults[index].empty() ? "" : "; too old for this build");
  }
  if (gpus.count > 0) {
    const std::string version = nvjpeg2000_version();
    text += version.empty() ? "codec  none: JPEG 2000 is much faster with NVIDIA's nvJPEG2000\n"
                            : fmt::format("codec  nvJPEG2000 {}\n", version);
  }
  return text;
}

std::string describe_version() {
  return fmt::format("halotile {} (GDAL {}, {})", HALOTILE_VERSION, gdal_version(),
                     kHasCuda ? "CUDA " + cuda_version() : "no CUDA");
}

std::string timeline_to_csv(const Summary& summary) {
  std::string csv = "pass,gpu,stream,begin,uploaded,computed,end\n";
  for (size_t pass = 0; pass < summary.reports.size(); ++pass) {
    for (const GpuSpan& span : summary.reports[pass].timeline) {
      csv += fmt::format("{},{},{},{:.6f},{:.6f},{:.6f},{:.6f}\n", pass + 1, span.gpu, span.stream,
                         span.begin, span.uploaded, span.computed, span.end);
    }
  }
  return csv;
}

}  // namespace halotile
