// A job, from an input file to an output file: open -> survey -> plan -> pass, pass, ... -> commit.
#pragma once

#include <functional>
#include <string>

#include "src/destination.h"
#include "src/options.h"
#include "src/summary.h"

namespace halotile {

// Throws a UsageError, a JobError or Interrupted, and then nothing new is under the output's name.
Summary run(const Recipe& recipe, const std::string& input, const std::string& output,
            const Options& options = {});

// The same for an input that `open` makes, and for another destination than the file `output`.
Summary run(const Recipe& recipe, const std::function<Input()>& open, const std::string& output,
            const Options& options, const ChooseDestination& choose = {});

}  // namespace halotile
