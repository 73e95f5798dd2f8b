// Formats the JSON reports. Once released, a field must keep its name and its meaning.

#include "core/machine.h"
#include "core/text.h"
#include "kernels/simd.h"
#include "src/job/resources.h"
#include "src/recipe/recipe_json.h"
#include "src/report/json.h"
#include "src/report/report.h"

namespace halotile {
namespace {

// Serialises `json` with indentation. Invalid UTF-8, as in some file names, is replaced. An
// infinity or a NaN becomes null.
std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json passes_of(const Summary& summary) {
  Json passes = Json::array();
  for (size_t i = 0; i < summary.plan.passes.size(); ++i) {
    const PlannedPass& pass = summary.plan.passes[i];
    const Walk& walk = pass.plan.walk;
    Json entry = {{"tile", {walk.tile.width, walk.tile.height}},
                  {"halo", pass.chain.halo()},
                  {"feathered", walk.anchored},
                  {"tiles", walk.tile_count()},
                  {"panels", walk.panels().count()},
                  {"spooled", std::ranges::any_of(pass.plan.inputs, &InputPlan::spooled)},
                  {"threads", pass.plan.threads}};
    if (i < summary.reports.size()) {
      entry["gpu_tiles"] = summary.reports[i].gpu_tiles;
      entry["resumed_tiles"] = summary.reports[i].resumed_tiles;
      entry["empty_tiles"] = summary.reports[i].empty_tiles;
      entry["reads_per_block"] = summary.reports[i].reads_per_chunk;
    }
    passes.push_back(entry);
  }
  return passes;
}

Json seconds_of(const Summary& summary) {
  PhaseSeconds stages;
  GpuSeconds gpu;
  for (const PassReport& report : summary.reports) {
    stages.add(report.seconds);
    const GpuSeconds part = total_seconds(report.timeline);
    gpu = {gpu.upload + part.upload, gpu.kernels + part.kernels, gpu.download + part.download,
           gpu.overlapped + part.overlapped};
  }
  Json seconds = {{"total", summary.seconds()},
                  {"open", summary.open_seconds},
                  {"survey", summary.survey_seconds},
                  {"passes", summary.pass_seconds},
                  {"commit", summary.commit_seconds},
                  {"stages",
                   {{"read", stages.read},
                    {"compute", stages.compute},
                    {"stitch", stages.stitch},
                    {"encode", stages.encode},
                    {"write", stages.write}}}};
  if (!summary.devices.gpus.empty()) {
    seconds["gpu"] = {{"upload", gpu.upload},
                      {"kernels", gpu.kernels},
                      {"download", gpu.download},
                      {"overlapped", gpu.overlapped}};
  }
  return seconds;
}

}  // namespace

std::string to_json(const Summary& summary) {
  Json json = {{"input", summary.input},
               {"output", summary.output},
               {"dry_run", summary.reports.empty()},
               {"format", summary.format},
               {"width", summary.size.width},
               {"height", summary.size.height},
               {"pages", summary.pages},
               {"bands", summary.bands},
               {"type", summary.vectors ? summary.vectors->noun + "s" : name_of(summary.type)},
               {"recipe", summary.recipe.resolved()},
               {"steps", steps_of(summary.recipe)},
               {"device", name_of(summary.devices)},
               {"plan",
                {{"passes", passes_of(summary)},
                 {"memory", summary.planned_memory},
                 {"gpu_memory", summary.plan.gpu_memory},
                 {"disk", summary.most_disk}}},
               {"seconds", seconds_of(summary)},
               {"peak_memory", summary.peak_memory},
               {"warnings", column_of(summary.warnings, &Warning::text)},
               {"warning_codes", column_of(summary.warnings, &Warning::code)}};
  if (summary.vectors && !summary.reports.empty())
    json[summary.vectors->noun + "s"] = summary.vectors->count;
  return dump(json);
}

std::string to_json(const BatchSummary& summary) {
  Json failures = Json::array();
  for (const auto& [input, error] : summary.failures) {
    failures.push_back({{"input", as_utf8(input)}, {"error", as_utf8(error)}});
  }
  Json outliers = Json::array();
  for (const auto& [input, parameter, value, usual] : summary.outliers) {
    outliers.push_back(
        {{"input", as_utf8(input)}, {"parameter", parameter}, {"value", value}, {"usual", usual}});
  }
  return dump({{"done", summary.done},
               {"skipped", summary.skipped},
               {"failed", summary.failures.size()},
               {"copied", summary.copies.size()},
               {"ignored", summary.ignored},
               {"on_gpu", summary.on_gpu},
               {"failures", failures},
               {"strays", outliers},
               {"recipe", summary.shared ? Json(summary.shared->resolved()) : Json()},
               {"report", as_utf8(summary.report.native())},
               {"dry_run", summary.dry_run},
               {"seconds", summary.seconds},
               {"peak_memory", summary.peak_memory}});
}

std::string to_json(const Comparison& comparison) {
  return dump({{"psnr", comparison.psnr},
               {"ssim", comparison.ssim},
               {"rmse", comparison.rmse},
               {"largest_difference", comparison.largest_difference},
               {"range", comparison.range},
               {"pixels", comparison.pixels},
               {"valid_in_one", comparison.valid_in_one}});
}

std::string to_json(const Tuning& tuning) {
  const auto attempted = [](const Tuning::Attempt& attempt) -> Json {
    return {{"value", attempt.values}, {"psnr", attempt.score.psnr}, {"ssim", attempt.score.ssim}};
  };
  Json attempts = Json::array();
  std::ranges::transform(tuning.attempts, std::back_inserter(attempts), attempted);
  return dump({{"parameter", tuning.parameter},
               {"best", attempted(tuning.best)},
               {"recipe", tuning.recipe.resolved()},
               {"input", {{"psnr", tuning.input.psnr}, {"ssim", tuning.input.ssim}}},
               {"attempts", attempts},
               {"warnings", column_of(tuning.warnings, &Warning::text)},
               {"warning_codes", column_of(tuning.warnings, &Warning::code)}});
}

std::string to_json(const Preview& preview) {
  const auto box = [](const Rect& rect) -> Json {
    return {rect.x, rect.y, rect.width, rect.height};
  };
  Json results = Json::array();
  for (const Preview::Result& result : preview.results) {
    results.push_back({{"recipe", result.recipe.resolved()},
                       {"approximate", result.approximate},
                       {"after", box(result.after)},
                       {"removed", result.removed ? box(*result.removed) : Json()}});
  }
  return dump({{"output", preview.output},
               {"window", box(preview.window)},
               {"before", box(preview.before)},
               {"results", results},
               {"overview", preview.overview},
               {"seconds", preview.seconds},
               {"peak_memory", preview.peak_memory},
               {"warnings", column_of(preview.warnings, &Warning::text)},
               {"warning_codes", column_of(preview.warnings, &Warning::code)}});
}

std::string to_json(const std::vector<MomentsRow>& rows) {
  Json images = Json::array();
  for (const MomentsRow& row : rows) {
    Json& image = images.emplace_back(Json{{"input", row.input}});
    if (!row.measured) {
      image["error"] = row.error;
      continue;
    }
    image["hu"] = row.measured->hu;
    image["distance"] = row.distance ? Json(*row.distance) : Json();
    image["recipe"] = row.measured->recipe.resolved();
    image["warnings"] = column_of(row.measured->warnings, &Warning::text);
    image["warning_codes"] = column_of(row.measured->warnings, &Warning::code);
  }
  return dump({{"images", images}});
}

std::string devices_to_json() {
  Json devices = Json::array({{{"device", "cpu"},
                               {"name", instruction_sets().front()},
                               {"cores", usable_cores()},
                               {"memory", usable_memory()}}});
  for (int index = 0; index < count_gpus().count; ++index) {
    const GpuInfo gpu = describe_gpu(index);
    devices.push_back(
        {{"device", "gpu:" + std::to_string(index)}, {"name", gpu.name}, {"memory", gpu.memory}});
  }
  return dump({{"devices", devices}});
}

}  // namespace halotile
