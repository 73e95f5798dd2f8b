// blur: as scipy.ndimage's gaussian_filter or uniform_filter does it.
#include "src/operations/border.h"
#include "src/operations/list.h"
#include "src/operations/smoothing_stages.h"

namespace halotile {
namespace {

Stages blur_stages(const Arguments& arguments, const ImageShape& /*input*/) {
  const Border border = border_in(arguments);
  if (arguments.has("box")) return {box_stage(arguments.integer("box"), border)};
  const double sigma = arguments.number("sigma");
  return {arguments.flag("recursive") ? deriche_stage(sigma, border)
                                      : gaussian_stage(sigma, border)};
}

}  // namespace

Operation blur_operation() {
  return {
      .name = "blur",
      .summary = "Smooth with a Gaussian or a box",
      .example = "--sigma 2",
      .parameters = {{.name = "sigma",
                      .help = "The Gaussian's standard deviation",
                      .highest = 1000,
                      .fallback = "1",
                      .unit = "pixels",
                      .not_with = "box"},
                     {.name = "recursive",
                      .help = "Use Deriche's filter, which is the faster from a sigma of about 20",
                      .kind = Parameter::Kind::flag,
                      .fallback = "no",
                      .not_with = "box"},
                     {.name = "box",
                      .help = "Take the mean of a square of this side instead",
                      .kind = Parameter::Kind::integer,
                      .lowest = 1,
                      .highest = 8001,
                      .optional = true,
                      .unit = "pixels"},
                     border_parameter()},
      .make_stages = blur_stages};
}

}  // namespace halotile
