// The record of how an output was made: the JSON in its metadata item HALOTILE_JOB.
#pragma once

#include <string>

#include "io/read/input.h"
#include "src/job/options.h"
#include "src/job/summary.h"

namespace halotile {

// Incremented only when a reader of the previous version would misread the new format.
inline constexpr int kJobRecordVersion = 1;

// Returns a digest of everything in a call that affects the output's pixels and format.
std::string digest_of_call(const Recipe& recipe, const Options& options);

// Returns a digest of the call and of each input file's name (without its folder), size and
// modification time. A few samples of the input's bytes distinguish files that agree in all three.
std::string fingerprint(const Recipe& recipe, const Options& options, const Input& input,
                        const std::string& context);

// Returns a digest that identifies the input's contents, independently of the recipe. Unlike a
// fingerprint, it distinguishes the members of an archive, the variables of a file, and the
// versions of a file on a server.
std::string digest_of_contents(const Input& input);

// Identifies a job by its fingerprint() and its digest_of_contents().
struct JobIdentity {
  std::string fingerprint;
  // May be empty in a stored identity; only the fingerprints are then compared.
  std::string contents;

  static JobIdentity of(const Recipe& recipe, const Options& options, const Input& input,
                        const std::string& context = "") {
    return {halotile::fingerprint(recipe, options, input, context), digest_of_contents(input)};
  }

  bool matches(const JobIdentity& stored) const {
    return fingerprint == stored.fingerprint &&
           (stored.contents.empty() || contents == stored.contents);
  }
};

// Returns the record of a planned job, as one line of JSON.
std::string make_job_record(const Summary& job, const Options& options, const Input& input,
                            const JobIdentity& identity, bool in_batch);

struct JobRecord {
  std::string resolved;
  JobIdentity identity;
  bool in_batch = false;
  // Whether the record was copied from a file of another name or size, from which this file was
  // derived.
  bool inherited = false;
};

// Reads the record of the file at `path`. Throws a UsageError if it has no record that this version
// can read, and a JobError if the file cannot be opened.
JobRecord read_job_record(const std::string& path);
// Like read_job_record(), but returns nothing instead of throwing.
std::optional<JobRecord> find_job_record(const std::string& path);

}  // namespace halotile
