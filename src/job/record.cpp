#include "src/job/record.h"

#include <fstream>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "io/disk/stamp.h"
#include "io/write/vector_file.h"
#include "src/job/resources.h"
#include "src/report/json.h"

namespace halotile {
namespace {

// Describes a file by its name, size and modification time. Outputs get shared, so the rest of the
// path is left out: folder names are private, and a URL may contain a password or a token.
Json identity_of(const std::string& path, const Stamp& stamp) {
  Json identity = {{"name", std::filesystem::path(shown_name(path)).filename().string()}};
  if (stamp.bytes >= 0) {
    constexpr int64_t kSecond = 1'000'000'000;
    identity["bytes"] = stamp.bytes;
    identity["modified"] =
        fmt::format("{}.{:09}", stamp.modified / kSecond, stamp.modified % kSecond);
  }
  return identity;
}

// A variable within a file has no size or time of its own. The containing file is listed separately
// among the input's files.
Json identity_of(const std::string& path) {
  return identity_of(path, is_there(path) || path.starts_with("/vsi") ? Stamp::of(path) : Stamp{});
}

std::string samples_of(const std::string& path) {
  constexpr std::int64_t kSample = 4096;
  std::string samples(3 * kSample, '\0');
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return samples;
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::int64_t last = std::max<std::int64_t>(std::int64_t{file.tellg()} - kSample, 0);
  for (int i = 0; i < 3; ++i) file.seekg(i * last / 2).read(samples.data() + i * kSample, kSample);
  return samples;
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
  if (!input.mask_bits.empty()) chosen["mask-bits"] = input.mask_bits;
  if (!input.mask_classes.empty()) chosen["mask-classes"] = input.mask_classes;
  if (input.page) chosen["page"] = *input.page;
  if (!input.variable.empty()) chosen["variable"] = input.variable;
  if (options.halo) chosen["halo"] = *options.halo;
  if (options.output.type) chosen["type"] = name_of(*options.output.type);
  if (options.output.depth) chosen["depth"] = *options.output.depth;
  if (options.output.quality) chosen["quality"] = *options.output.quality;
  if (!options.output.creation_options.empty()) chosen["co"] = options.output.creation_options;
  return chosen;
}

}  // namespace

// What digest_of_call() and fingerprint() hash must never change, or finished work would be
// mistaken for another job's.
std::string digest_of_call(const Recipe& recipe, const Options& options) {
  return digest(as_line({recipe.for_fingerprint(), pixel_options(options), options.tile.value_or(0),
                         options.output.format}));
}

std::string fingerprint(const Recipe& recipe, const Options& options, const Input& input,
                        const std::string& context) {
  const Json own = is_remote(input.path) ? identity_of(input.path, input.versions.at(0).stamp)
                                         : identity_of(input.path);
  std::string all = fmt::format("{} {} {}x{} {}", digest_of_call(recipe, options), context,
                                input.size.width, input.size.height, as_line(own));
  for (const std::string& file : input.files) all += as_line(identity_of(file));
  return digest(all + samples_of(input.path));
}

std::string digest_of_contents(const Input& input) {
  std::string all = is_remote(input.path) ? input.path : with_file(input.path, "");
  for (const FileVersion& version : input.versions) {
    const Stamp& stamp = version.stamp;
    all += fmt::format("\n{} {} {}", stamp.bytes, stamp.modified,
                       is_remote(stamp.path) ? version.tag : "");
  }
  return digest(all + samples_of(file_on_disk(input.source)));
}

std::string make_job_record(const Summary& job, const Options& options, const Input& input,
                            const JobIdentity& identity, bool in_batch) {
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
                 {"fingerprint", identity.fingerprint},
                 {"contents", identity.contents}};
  if (in_batch) {
    record["batch"] = {{"name", as_utf8(std::filesystem::path(job.output).filename().native())},
                       {"size", {job.size.width, job.size.height}}};
  }
  return as_line(record);
}

JobRecord read_job_record(const std::string& path) {
  const std::optional<std::string> of_vectors = read_vector_file_item(path, kJobRecordItem);
  const StoredRecord stored = of_vectors ? StoredRecord{*of_vectors} : read_stored_record(path);
  const Json record = Json::parse(stored.text, nullptr, false);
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
  const auto text = [&](const char* key) -> std::string {
    return record.value(key, Json()).is_string() ? record[key] : "";
  };
  JobRecord read{record["resolved"], {text("fingerprint"), text("contents")}};
  if (Json own = record.value("batch", Json()); own.is_object()) {
    read.in_batch = true;
    read.inherited = own["name"] != as_utf8(std::filesystem::path(path).filename().native()) ||
                     (stored.size && own["size"] != Json{stored.size->width, stored.size->height});
  }
  return read;
}

std::optional<JobRecord> find_job_record(const std::string& path) try {
  return read_job_record(path);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace halotile
