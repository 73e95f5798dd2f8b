// The declaration of an operation. The command line, the recipe parser and the Python package all
// derive from it, and general code learns everything about an operation here.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "io/read/matrix_text.h"
#include "src/recipe/arguments.h"
#include "src/recipe/parameter.h"
#include "tiling/stage.h"

namespace halotile {

class Survey;

// Describes how to turn a result into a list of points. The result is an image that is zero except
// at isolated peaks.
struct PointRule {
  std::string noun;      // The word for one point, such as "corner". Its plural names the layer.
  int64_t spacing = 1;   // In pixels. A square of this side holds at most one peak.
  double threshold = 0;  // A point must exceed this fraction of the strongest response.
  bool squared = false;  // Whether a peak's response is the square of its pixel value.
};

// The parameter that `tune` searches over.
struct Strength {
  std::string parameter;
  // Whether the bands are restored jointly, so that `tune` scales all their values by one factor.
  bool couples_bands = false;
};

// Only the name and `make_stages` are required.
struct Operation {
  std::string name;
  std::string summary;
  // Options with which the operation visibly changes an 8-bit image. The tests use them too.
  std::string example;
  std::vector<Parameter> parameters;

  // Chooses the automatic values. It is called twice: first with a survey that has no pixels, to
  // find the result's shape, and then with a survey that has samples of the image.
  std::function<void(Arguments&, Survey&)> settle;

  std::function<Stages(const Arguments&, const ImageShape& input)> make_stages;

  std::function<Strength(const Arguments&)> strength;

  // Whether a settled step removes noise in the course of its own work.
  std::function<bool(const Arguments&)> removes_noise_too;
  // The values that automatic parameters take if the next step does so.
  Values before_denoiser;

  // Whether the operation recovers what an instrument saw, band for band. Untagged fill is then
  // looked for, and a scene's band files share a survey.
  bool restores = false;
  // Whether each band file of a scene needs a survey of its own all the same.
  bool surveys_files_apart = false;
  // Whether a recipe that begins with the operation reads complex pixels, as their intensity.
  bool takes_intensity = false;
  // Whether every pixel of the result is a pixel of the input, so that a class map stays one.
  bool picks_values = false;

  // Names the way in which a step computes, if devices differ in speed at it unlike at the others.
  // A machine's history of timings keeps each apart.
  std::function<std::string(const Arguments&)> variant;

  // Set if the operation undoes a blur. Returns the PSF, which a preview shows and --save-psf
  // writes.
  std::function<Matrix(const Arguments&)> psf;

  // Set if the operation finds damage. Names the flag with which it gives the mask that --save-mask
  // writes.
  std::string mask_flag;

  // Set if the result is points and not an image. Such an operation must be a recipe's last step.
  std::function<PointRule(const Arguments&)> points;

  // Set if the result is a map of thin lines, which a vector file can take. Like `make_stages`, but
  // with a second band, which holds the strength of each pixel on a line.
  std::function<Stages(const Arguments&, const ImageShape& input)> make_line_stages;

  // Describes an input, for operations whose inputs are not identified by band count and type
  // alone. Inputs with the same description can share a survey.
  std::function<std::string(const ImageShape& input)> describe_input;

  // If the operation depends on the whole image, says how a preview of one window differs from the
  // full job.
  std::string preview_caveat;
};

const std::deque<Operation>& operations();

// Adds an operation, or replaces the one with the same name. Do not call this while a job is
// running.
void register_operation(Operation operation);

}  // namespace halotile
