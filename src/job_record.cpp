#include "src/job_record.h"

#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "io/point_file.h"
#include "src/resources.h"

namespace halotile {
namespace {

using Json = nlohmann::ordered_json;

// Outputs get passed on, so a record has only the file's name: a folder is nobody else's business,
// and a URL may hold a password or a token.
Json identity_of(const std::string& path) {
  Json identity = {
      {"name", std::filesystem::path(path.substr(0, path.find('?'))).filename().string()}};
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) {
    identity["name"] = std::filesystem::path(path).filename().string();
    identity["bytes"] = status.st_size;
    identity["modified"] = fmt::format("{}.{:09}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return identity;
}

Json pixel_options(const Options& options) {
  Json chosen = Json::object();
  const InputOptions& input = options.input;
  if (!input.bands.empty()) chosen["bands"] = input.bands;
  if (const auto& window = options.window) {
    chosen["window"] = {window->x, window->y, window->width, window->height};
  }
  if (input.nodata) chosen["nodata"] = fmt::format("{:.21g}", *input.nodata);
  if (input.all_valid) chosen["nodata"] = "none";
  if (!input.mask.empty()) chosen["mask"] = identity_of(input.mask);
  if (options.halo) chosen["halo"] = *options.halo;
  if (options.output.type) chosen["type"] = name_of(*options.output.type);
  if (!options.output.creation_options.empty()) chosen["co"] = options.output.creation_options;
  return chosen;
}

}  // namespace

std::string make_job_record(const Recipe& recipe, const Options& options, const Input& input,
                            const JobPlan& plan, const Devices& devices) {
  Json grid = Json::array();
  for (const PlannedPass& pass : plan.passes) {
    const Walk& walk = pass.plan.walk;
    grid.push_back({{"tile", {walk.tile.width, walk.tile.height}},
                    {"halo", pass.chain.halo()},
                    {"exact", pass.chain.exact()},
                    {"feather", walk.feather}});
  }
  Json source = identity_of(input.path);
  source["size"] = {input.size.width, input.size.height};
  const Json record = {{"version", kJobRecordVersion},
                       {"halotile", HALOTILE_VERSION},
                       {"recipe", recipe.as_asked()},
                       {"resolved", recipe.resolved()},
                       {"options", pixel_options(options)},
                       {"device", name_of(devices)},
                       {"grid", grid},
                       {"input", source}};
  return record.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string recorded_recipe(const std::string& path) {
  const std::optional<std::string> of_points = read_point_file_item(path, kJobRecordItem);
  const Json record = Json::parse(of_points ? *of_points : read_metadata_item(path, kJobRecordItem),
                                  nullptr, false);
  if (!record.is_object() || !record.value("version", Json()).is_number_integer()) {
    throw UsageError("@{}: it has no record of a halotile job", path);
  }
  if (record["version"] > kJobRecordVersion) {
    throw UsageError("@{}: its record has version {}, which needs a newer halotile", path,
                     record["version"].dump());
  }
  if (!record.value("resolved", Json()).is_string()) {
    throw UsageError("@{}: its record holds no recipe", path);
  }
  return record["resolved"];
}

}  // namespace halotile
