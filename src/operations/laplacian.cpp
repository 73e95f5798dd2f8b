// laplacian: as scipy.ndimage.laplace does it.
#include "src/operations/border.h"
#include "src/operations/convolution_stage.h"
#include "src/operations/list.h"

namespace halotile {

Operation laplacian_operation() {
  return {.name = "laplacian",
          .summary = "Take the sum of the second differences",
          .parameters = {border_parameter()},
          .make_stages = [](const Arguments& arguments, const ImageShape& /*input*/) -> Stages {
            return {convolution_stage(cross(-4, 1), border_in(arguments), true)};
          }};
}

}  // namespace halotile
