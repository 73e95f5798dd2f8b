// A job on a file with pages. Each page is a job of its own, and their results are joined.
#pragma once

#include "src/job/run.h"

namespace halotile {

// Returns the first page's summary, with the time and the warnings of all. A job that was stopped
// goes on after the pages that it has finished.
Summary run_pages(Session& session, const Recipe& recipe, const Input& input,
                  const OutputFile& file);

}  // namespace halotile
