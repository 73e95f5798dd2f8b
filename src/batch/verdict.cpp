#include "src/batch/verdict.h"

#include <fcntl.h>

#include <algorithm>

#include "core/error.h"
#include "io/file_kinds.h"
#include "src/job_record.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHeadBytes = 16;

std::string bytes_of(const fs::path& path, bool at_end) {
  const File file(path, O_RDONLY, path);
  std::string bytes(std::min<size_t>(file.size(), kHeadBytes), '\0');
  file.read(at_end ? file.size() - bytes.size() : 0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

// A URL's query may hold a token, which is neither to be stored nor the same next time.
Stamp stamp_of_source(const std::string& source) {
  Stamp stamp = Stamp::of(source, true);
  if (is_remote(source)) {
    stamp.path.erase(std::min(source.find('?'), source.size()));
  } else if (is_there(source)) {
    stamp.path = fs::absolute(source).lexically_normal();
  }
  return stamp;
}

bool has_source(const std::vector<Stamp>& sources, const std::string& file) {
  return std::ranges::count(sources, stamp_of_source(file).path, &Stamp::path) > 0;
}

bool sources_are_as_entered(const Ledger::Entry& entry, const std::string& input) {
  return stamp_of_source(input) == entry.sources[0] &&
         std::ranges::all_of(
             std::span(entry.sources).subspan(1),
             [](const Stamp& source) { return Stamp::of(source.path) == source; }) &&
         std::ranges::all_of(usual_sidecars_of(input), [&](const std::string& sidecar) {
           return has_source(entry.sources, sidecar);
         });
}

// Of a file that has no record: whether it is the start of the entry's, and no whole file.
bool is_cut_short(const Ledger::Entry& entry, const std::string& output, bool points,
                  const std::stop_token& stop) {
  return Stamp::of(output).bytes < entry.files[0].bytes &&
         entry.head.starts_with(bytes_of(output, false)) &&
         (points ? !bytes_of(output, true).ends_with('\n') : !find_damage(output, stop).empty());
}

}  // namespace

std::vector<Stamp> stamps_of_sources(const Input& input) {
  std::vector<Stamp> stamps = {stamp_of_source(input.path)};
  for (const std::string& file : input.files) {
    if (file != input.path && !is_remote(file)) stamps.push_back(stamp_of_source(file));
  }
  for (const std::string& sidecar : usual_sidecars_of(input.path)) {
    if (!has_source(stamps, sidecar)) stamps.push_back(stamp_of_source(sidecar));
  }
  return stamps;
}

void describe_files(Ledger::Entry& entry, const std::string& name, const fs::path& result,
                    bool has_folder_to_itself) {
  entry.head = bytes_of(result, false);
  const auto add_file = [&](const fs::path& file) {
    entry.files.push_back(Stamp::of(file));
    entry.files.back().path = fs::path(name).replace_filename(file.filename());
  };
  add_file(result);
  if (has_folder_to_itself) {
    for (const fs::directory_entry& sidecar : fs::directory_iterator(result.parent_path())) {
      if (sidecar.path() != result) add_file(sidecar.path());
    }
  }
}

bool is_current(const Ledger& ledger, const Ledger::Entry& entry, const std::string& input,
                const std::string& call) {
  return entry.call == call && sources_are_as_entered(entry, input) &&
         std::ranges::all_of(entry.files,
                             [&](const Stamp& file) { return ledger.is_as_entered(file); });
}

Verdict judge(const Ledger& ledger, const std::string& name, const std::string& output,
              const std::string& input, const std::string& call, const std::string& fingerprint,
              bool points, const std::stop_token& stop) {
  using enum Verdict::Kind;
  const Ledger::Entry* entry = ledger.find(name);
  const auto sidecars =
      entry != nullptr ? std::span(entry->files).subspan(1) : std::span<const Stamp>();
  const auto is_gone = [&](const Stamp& file) {
    return !is_there(folder_of(output) / fs::path(file.path).filename());
  };
  if (!is_there(output)) {
    // Its sidecars may be there still, or already.
    const auto is_replaceable = [&](const Stamp& file) {
      return is_gone(file) || ledger.is_as_entered(file);
    };
    return {!sidecars.empty() && std::ranges::all_of(sidecars, is_replaceable) ? outdated : vacant};
  }
  const Stamp now = Stamp::of(output);
  if (now.bytes < 0) return {foreign, "", "is no file"};

  const std::optional<JobRecord> record = find_job_record(output);
  if (record && record->inherited) return {foreign, "", "was made from another output"};
  const bool same_job = record && record->fingerprint == fingerprint;
  const auto is_whole = [&] { return points || find_damage(output, stop).empty(); };
  if (same_job && std::ranges::none_of(sidecars, is_gone) && is_whole()) {
    return {finished, record->resolved};
  }

  if (entry != nullptr && !same_job) {
    const std::string& other = entry->sources[0].path;
    if (is_there(other) && node_of(other) != node_of(input)) {
      return {foreign, "", fmt::format("was made from {}", other)};
    }
  }
  if (record) {
    if (!record->in_batch && !same_job) return {foreign, "", "was made by a job of its own"};
    if (entry != nullptr && now.bytes != entry->files[0].bytes && is_whole()) {
      return {foreign, "", "has been edited"};
    }
    return {outdated};
  }
  if (entry == nullptr) return {foreign, "", "no batch wrote it"};
  if (ledger.is_as_entered(entry->files[0]) || is_cut_short(*entry, output, points, stop)) {
    return {outdated};
  }
  // A table of points that has been copied, and has lost its time.
  if (points && now.bytes == entry->files[0].bytes && entry->call == call &&
      sources_are_as_entered(*entry, input) && entry->head == bytes_of(output, false)) {
    return {finished, entry->recipe};
  }
  return {foreign, "", "is not what a batch wrote there"};
}

}  // namespace halotile
