#include "src/job_record.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"
#include "io/file.h"
#include "io/point_file.h"
#include "io/stamp.h"
#include "src/resources.h"

namespace halotile {
namespace {

using Json = nlohmann::ordered_json;

// Outputs get passed on, so a record has only the file's name: a folder is nobody else's business,
// and a URL may hold a password or a token.
Json identity_of(const std::string& path, bool remote_too = false) {
  const std::string plain = is_remote(path) ? path.substr(0, path.find('?')) : path;
  Json identity = {{"name", std::filesystem::path(plain).filename().string()}};
  if (const Stamp stamp = Stamp::of(path, remote_too); stamp.bytes >= 0) {
    constexpr int64_t kSecond = 1'000'000'000;
    identity["bytes"] = stamp.bytes;
    identity["modified"] =
        fmt::format("{}.{:09}", stamp.modified / kSecond, stamp.modified % kSecond);
  }
  return identity;
}

std::string dump(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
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

// What goes into these two must never change, or finished work would be taken for another job's.
std::string digest_of_call(const Recipe& recipe, const Options& options) {
  return digest(dump({recipe.resolved(), pixel_options(options), options.tile.value_or(0),
                      options.output.format}));
}

std::string fingerprint(const Recipe& recipe, const Options& options, const Input& input,
                        const std::string& context) {
  std::string all =
      fmt::format("{} {} {}x{} {}", digest_of_call(recipe, options), context, input.size.width,
                  input.size.height, dump(identity_of(input.path, true)));
  for (const std::string& file : input.files) all += dump(identity_of(file));
  return digest(all);
}

std::string make_job_record(const Summary& job, const Options& options, const Input& input,
                            const std::string& fingerprint, bool in_batch) {
  Json grid = Json::array();
  for (const PlannedPass& pass : job.plan.passes) {
    const Walk& walk = pass.plan.walk;
    grid.push_back({{"tile", {walk.tile.width, walk.tile.height}},
                    {"halo", pass.chain.halo()},
                    {"exact", pass.chain.exact()},
                    {"feather", walk.feather}});
  }
  Json source = identity_of(input.path);
  source["size"] = {input.size.width, input.size.height};
  Json record = {{"version", kJobRecordVersion},
                 {"halotile", HALOTILE_VERSION},
                 {"recipe", job.recipe.as_asked()},
                 {"resolved", job.recipe.resolved()},
                 {"options", pixel_options(options)},
                 {"device", name_of(job.devices)},
                 {"grid", grid},
                 {"input", source},
                 {"fingerprint", fingerprint}};
  if (in_batch) record["batch"] = true;
  return dump(record);
}

JobRecord read_job_record(const std::string& path) {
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
  const Json print = record.value("fingerprint", Json());
  return {record["resolved"], print.is_string() ? print : "", record.contains("batch")};
}

std::optional<JobRecord> find_job_record(const std::string& path) try {
  return read_job_record(path);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace halotile
