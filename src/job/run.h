// A job whose result is a file: render() inside a journal and a commit.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "src/job/record.h"
#include "src/job/render.h"

namespace halotile {

// On failure, these functions throw a UsageError, a JobError or Interrupted, and write nothing
// under the output's name. A job that has run for a while leaves a journal, from which the same
// call resumes.

// Runs one job in a session of its own.
Summary run(const Recipe& recipe, const std::string& input, const std::string& output,
            const Options& options = {});
Summary run(const Recipe& asked, Input input, const std::string& output, const Options& options);

struct OutputFile {
  std::string path;
  JobIdentity identity;               // A journal is resumed only if its identity matches.
  std::optional<std::string> record;  // To store in place of the job's own (record.h).
  // Called when the result is complete, just before it is renamed to `path`.
  std::function<void(const Summary&, const std::filesystem::path& result)> before_commit;
};

// Binds the recipe and renders it to `file`. A resumed job uses its journal's values instead of
// running the survey.
Summary run(Session& session, const Recipe& recipe, Input input, const OutputFile& file);

// The first half of run(): binds the recipe and chooses the destination, without using a journal.
PreparedJob prepare_file(Session& session, const Recipe& recipe, Input input,
                         const OutputSite& site);

// The second half of run(): renders and commits. `destination` must write to `file`.
Summary render_to_file(Session& session, BoundRecipe bound,
                       std::unique_ptr<Destination> destination, const OutputFile& file);

}  // namespace halotile
