// Writes the small files that a command makes beside its result. Each appears whole or not at all.
#pragma once

#include <string>
#include <vector>

#include "io/read/memory_image.h"
#include "src/job/session.h"
#include "src/recipe/recipe.h"

namespace halotile {

// `inputs` are the files that must not be replaced.
void write_small_image(Session& session, const StridedPlanes& planes, const std::string& path,
                       const std::vector<std::string>& inputs);

// These throw unless the file that `flag`, or --save-psf, names can be written. `known` are the
// extensions that it may have, and `others` are the job's own files.
void check_second_file(const char* flag, const std::string& path,
                       const std::vector<std::string>& known, const Recipe& recipe,
                       const Options& options, std::vector<std::string> others);
void check_psf_file(const Recipe& recipe, const Options& options, std::vector<std::string> others);

// Writes the PSF of a settled recipe to that file.
void save_psf(Session& session, const Recipe& recipe, const std::vector<std::string>& inputs);

}  // namespace halotile
