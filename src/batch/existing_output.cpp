#include "src/batch/existing_output.h"

#include <algorithm>
#include <chrono>
#include <span>

#include "core/error.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "src/job/record.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHeadBytes = 16;

std::string bytes_of(const fs::path& path, bool at_end) {
  return bytes_at_end(path, kHeadBytes, at_end);
}

Stamp stamp_beside(const std::string& name, const fs::path& file) {
  Stamp stamp = stamp_anywhere(file);
  stamp.path = fs::path(name).replace_filename(file.filename());
  return stamp;
}

// Classifies one existing output by comparing it with its ledger entry and its own job record.
class Inspector {
 public:
  using enum ExistingOutput::Kind;

  Inspector(const Ledger& ledger, const std::string& name, const std::string& output,
            const Ledger::Entry& wanted, bool vectors, const std::stop_token& stop)
      : ledger_(ledger),
        entry_(ledger.find(name)),
        output_(output),
        wanted_(wanted),
        vectors_(vectors),
        stop_(stop) {
    if (entry_ != nullptr) sidecars_ = std::span(entry_->files).subspan(1);
  }

  ExistingOutput decide_for_copy() {
    if (!exists_anywhere(output_)) return of_missing_output();
    if (entry_ == nullptr) return {foreign, "", "no batch wrote it"};
    if (is_of_another_input())
      return {foreign, "", fmt::format("was made from {}", entry_->sources[0].path)};
    const bool same_job = entry_->call == wanted_.call && entry_->sources == wanted_.sources;
    if (!entry_->edited && (has_its_stamps() || has_its_bytes()))
      return {same_job ? finished : outdated};
    const bool is_short = stamp_anywhere(output_).bytes < entry_->files[0].bytes &&
                          entry_->head.starts_with(bytes_of(output_, false));
    if (same_job && !is_short) return {finished, "", "", true};
    return same_job ? ExistingOutput{outdated} : ExistingOutput{foreign, "", "has been edited"};
  }

  ExistingOutput decide() {
    if (!exists_anywhere(output_)) return of_missing_output();
    if (stamp_anywhere(output_).bytes < 0) return {foreign, "", "is no file"};
    record_ = find_job_record(output_);
    if (record_ && record_->inherited) return {foreign, "", "was made from another output"};

    const bool same_job = is_same_job();
    if (same_job &&
        std::ranges::none_of(sidecars_, [&](const Stamp& file) { return is_gone(file); })) {
      const std::string& recipe = record_ ? record_->resolved : entry_->recipe;
      if (has_its_stamps() || has_its_bytes()) return {finished, recipe, "", entry_->edited};
      if (record_ ? is_whole() : is_copy_of_table()) return {finished, recipe, "", true};
    }
    if (entry_ != nullptr && !same_job && is_of_another_input()) {
      return {foreign, "", fmt::format("was made from {}", entry_->sources[0].path)};
    }
    if (record_ && !record_->in_batch && !same_job)
      return {foreign, "", "was made by a job of its own"};
    if (entry_ == nullptr) {
      if (same_job) return {outdated};  // The output is damaged.
      return {foreign, "", record_ ? "no ledger says that it is unedited" : "no batch wrote it"};
    }
    const bool unedited =
        !entry_->edited && (entry_->checksums.empty() ? has_its_stamps() : has_its_bytes());
    if (unedited || (record_ ? !is_whole() : is_cut_short())) return {outdated};
    if (!record_) return {foreign, "", "is not what a batch wrote there"};
    return {foreign, "", entry_->checksums.empty() ? "may have been edited" : "has been edited"};
  }

 private:
  // Its sidecars may remain from an earlier run, or may have been committed just ahead of it.
  ExistingOutput of_missing_output() const {
    const bool has_own =
        !sidecars_.empty() && std::ranges::all_of(sidecars_, [&](const Stamp& file) {
          return is_gone(file) || ledger_.is_as_entered(file) ||
                 (is_in_bucket(output_) && stamp_anywhere(path_of(file)).bytes == file.bytes);
        });
    return {has_own ? outdated : vacant};
  }

  fs::path path_of(const Stamp& file) const {
    return fs::path(output_).replace_filename(fs::path(file.path).filename());
  }
  bool is_gone(const Stamp& file) const { return !exists_anywhere(path_of(file)); }

  // A program that has a GeoPackage open keeps its edits in the "-wal" file.
  bool has_pending_edits() const { return stamp_anywhere(output_ + "-wal").bytes > 0; }

  // has_its_stamps() and has_its_bytes() compare the files with the ledger, ignoring any sidecar
  // that is missing.
  bool has_its_stamps() const {
    return entry_ != nullptr && !has_pending_edits() &&
           std::ranges::all_of(entry_->files, [&](const Stamp& file) {
             return is_gone(file) || ledger_.is_as_entered(file);
           });
  }
  bool has_its_bytes() const {
    if (entry_ == nullptr || entry_->checksums.size() != entry_->files.size()) return false;
    for (size_t i = 0; i < entry_->files.size(); ++i) {
      throw_if_stopped(stop_);
      const Stamp& file = entry_->files[i];
      if (is_gone(file)) continue;
      if (stamp_anywhere(path_of(file)).bytes != file.bytes ||
          checksum_anywhere(path_of(file)) != entry_->checksums[i]) {
        return false;
      }
    }
    return !has_pending_edits();
  }

  bool is_whole() {
    if (!whole_) whole_ = vectors_ || find_damage(output_, stop_).empty();
    return *whole_;
  }

  // is_cut_short() and is_copy_of_table() are for a file that has no job record.
  bool is_cut_short() {
    return stamp_anywhere(output_).bytes < entry_->files[0].bytes &&
           entry_->head.starts_with(bytes_of(output_, false)) &&
           (vectors_ ? !bytes_of(output_, true).ends_with('\n') : !is_whole());
  }
  bool is_copy_of_table() const {
    return vectors_ && entry_->checksums.empty() &&
           stamp_anywhere(output_).bytes == entry_->files[0].bytes &&
           entry_->head == bytes_of(output_, false);
  }

  bool is_same_job() const {
    if (record_) {
      // A fingerprint alone does not tell the members of one archive apart.
      const bool is_unsure = record_->identity.contents.empty() && entry_ != nullptr &&
                             !is_there(wanted_.sources[0].path) && is_of_another_input();
      return !is_unsure && wanted_.identity.matches(record_->identity);
    }
    if (entry_ == nullptr) return false;
    if (!entry_->identity.fingerprint.empty()) return wanted_.identity.matches(entry_->identity);
    return entry_->call == wanted_.call && entry_->sources == wanted_.sources;
  }

  // Returns whether the ledger's entry was made from a different input. An input that was only
  // moved, keeping its modification time, counts as the same one.
  bool is_of_another_input() const {
    const Stamp& then = entry_->sources[0];
    const Stamp& now = wanted_.sources[0];
    if (absolute_name(then.path) == now.path) return false;
    if (const auto node = node_of(now.path); node && node == node_of(then.path)) return false;
    if (!entry_->identity.contents.empty() && !wanted_.identity.contents.empty())
      return entry_->identity.contents != wanted_.identity.contents;
    return !is_there(now.path) || is_there(then.path) || then.bytes != now.bytes ||
           then.modified != now.modified;
  }

  const Ledger& ledger_;
  const Ledger::Entry* entry_;
  const std::string& output_;
  const Ledger::Entry& wanted_;
  bool vectors_;
  const std::stop_token& stop_;
  std::span<const Stamp> sidecars_;
  std::optional<JobRecord> record_;
  std::optional<bool> whole_;
};

}  // namespace

void describe_new_files(Ledger::Entry& entry, const std::string& name, const fs::path& result,
                        const CheckedRange& known) {
  entry.head = bytes_of(result, false);
  entry.files = {stamp_beside(name, result)};
  entry.checksums = {checksum_of_file(result, known)};
  for (const fs::directory_entry& sidecar : fs::directory_iterator(result.parent_path())) {
    if (sidecar.path() == result) continue;
    entry.files.push_back(stamp_beside(name, sidecar.path()));
    entry.checksums.push_back(checksum_of_file(sidecar.path()));
  }
}

void describe_kept_files(Ledger::Entry& entry, const std::string& name, const fs::path& output,
                         const Ledger::Entry* earlier) {
  entry.head = bytes_of(output, false);
  entry.files = {stamp_beside(name, output)};
  if (earlier == nullptr) return;
  entry.checksums = earlier->checksums;
  for (const Stamp& sidecar : std::span(earlier->files).subspan(1)) {
    entry.files.push_back(
        stamp_beside(name, fs::path(output).replace_filename(fs::path(sidecar.path).filename())));
  }
}

void restamp(Ledger::Entry& entry, const fs::path& to) {
  for (Stamp& file : entry.files) file = stamp_beside(file.path, to / file.path);
}

Ledger::Entry entry_for(const std::string& call, const std::string& input,
                        const std::vector<FileVersion>& versions, Surroundings& surroundings) {
  Ledger::Entry entry{.call = call, .sources = stamps_of_sources(input, versions)};
  // Only its server knows whether a remote file has changed. A bucket's listing tells, except for
  // an object that may still be rewritten within the same second. Without `surroundings`, the entry
  // never counts as current.
  const std::chrono::nanoseconds settled =
      std::chrono::system_clock::now().time_since_epoch() - std::chrono::seconds(2);
  const auto needs_asking = [&](const FileVersion& version) {
    const Stamp& stamp = version.stamp;
    return is_in_bucket(stamp.path) ? stamp.modified > settled.count() : is_remote(stamp.path);
  };
  if (std::ranges::none_of(versions, needs_asking))
    entry.surroundings = surroundings.of(entry.sources);
  return entry;
}

bool is_current(const Ledger& ledger, const Ledger::Entry& entry, const std::string& input,
                const std::string& call, Surroundings& surroundings) {
  return entry.call == call && !entry.surroundings.empty() &&
         are_as_stamped(entry.sources, input) &&
         entry.surroundings == surroundings.of(entry.sources) &&
         std::ranges::all_of(entry.files,
                             [&](const Stamp& file) { return ledger.is_as_entered(file); });
}

ExistingOutput inspect_output(const Ledger& ledger, const std::string& name,
                              const std::string& output, const Ledger::Entry& wanted, bool vectors,
                              const std::stop_token& stop) {
  return Inspector(ledger, name, output, wanted, vectors, stop).decide();
}

ExistingOutput inspect_copy(const Ledger& ledger, const std::string& name,
                            const std::string& output, const Ledger::Entry& wanted,
                            const std::stop_token& stop) {
  return Inspector(ledger, name, output, wanted, false, stop).decide_for_copy();
}

void throw_foreign(const std::string& output, const ExistingOutput& existing) {
  throw JobError("{}: it exists already, and {}; give --overwrite to replace it", output,
                 existing.why);
}

}  // namespace halotile
